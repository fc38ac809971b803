import type { Outcome } from "../../runtime/base/host.ts";
import { argsOf, type Signature, usageOf } from "../../runtime/primitives/command-line.ts";
import type { Args } from "../../runtime/primitives/declaration.ts";
import { parseArgv } from "../../runtime/usage/argv.ts";
import type { Params } from "../../runtime/usage/params.ts";
import { JSON_FLAG } from "../../runtime/usage/shared-params.ts";
import type { UsageFlag, UsageSpec } from "../../runtime/usage/spec.ts";
import { DISPLAYS, printOutcome } from "./process.ts";

/** A command of `joue` or `jouet`. */
export interface Command extends Signature {
  /** The words after the program's name. */
  command: string;
  about: string;
  /** In place of `flags`, where they derive from modules that are too heavy to load at every start. */
  loadFlags?(): Promise<Params>;
  run(args: Args, json: boolean): Promise<Outcome>;
}

/** Flags that are accepted everywhere, and so are documented once and left out of each help. */
export const hiddenFlags = (flags: Params): UsageFlag[] =>
  usageOf({ flags }).flags.map((flag) => ({ ...flag, hide: true }));

export const DISPLAY_FLAG = {
  display: { type: "string", choices: DISPLAYS, help: "Who the output is for" },
} as const satisfies Params;

export const commandSpec = ({ args, flags }: Command): UsageSpec => {
  const spec = usageOf({ ...(args && { args }), flags: { ...flags, ...JSON_FLAG } });
  return { ...spec, flags: [...spec.flags, ...hiddenFlags(DISPLAY_FLAG)] };
};

export const textOutcome = (text: string): Outcome => ({ exitCode: 0, json: { output: `${text}\n` }, text });

export const runCommand = async (program: string, command: Command, words: string[]): Promise<number> => {
  const spec = commandSpec(command);
  const parsed = parseArgv(spec, words, {});
  if (parsed.help) {
    const { renderHelp } = await import("../../runtime/usage/help.ts");
    return printOutcome(
      textOutcome(renderHelp({ command: `${program} ${command.command}`, about: command.about, spec })),
      false,
    );
  }
  const json = parsed.flags.json === true;
  return printOutcome(await command.run(argsOf(command, parsed), json), json);
};

export const commandList = (commands: Pick<Command, "command" | "about">[]): string => {
  const width = Math.max(...commands.map(({ command }) => command.length));
  return commands.map(({ command, about }) => `  ${command.padEnd(width)}  ${about}`).join("\n");
};
