import { canWrite } from "../base/capabilities.ts";
import type { Env } from "../base/host.ts";
import { usageOf } from "../primitives/command-line.ts";
import { parseArgv, valuesOf } from "../usage/argv.ts";
import { JSON_FLAG, WRITE_FLAGS } from "../usage/shared-params.ts";
import type { UsageFlag, UsageSpec } from "../usage/spec.ts";
import type { Routine } from "./routine.ts";

/** A routine and its parsed command line. */
export interface Invocation {
  routine: Routine;
  wantsHelp: boolean;
  /** What `run` gets. */
  values: Record<string, unknown>;
  json: boolean;
  yes: boolean;
  dryRun: boolean;
  /** The values of the door's own flags. */
  door: Record<string, unknown>;
}

/** The routine's own arguments, and the flags that joue and the door add. A flag of its own wins over a door's. */
export const specOf = ({ spec, header }: Routine, doorFlags: UsageFlag[] = []): UsageSpec => {
  const added = usageOf({ flags: { ...(canWrite(header.capabilities) && WRITE_FLAGS), ...JSON_FLAG } }).flags;
  const isFree = ({ name }: UsageFlag): boolean =>
    !spec.flags.some((own) => own.name === name || own.long.includes(name));
  return { ...spec, flags: [...spec.flags, ...added, ...doorFlags.filter(isFree)] };
};

export const parseInvocation = (
  routine: Routine,
  words: string[],
  env: Env,
  doorFlags: UsageFlag[] = [],
): Invocation => {
  const spec = specOf(routine, doorFlags);
  const parsed = parseArgv(spec, words, env);
  const addedNames = spec.flags.slice(routine.spec.flags.length).map(({ name }) => name);
  const flags = Object.entries(parsed.flags);
  const added = Object.fromEntries(flags.filter(([name]) => addedNames.includes(name)));
  const own = Object.fromEntries(flags.filter(([name]) => !addedNames.includes(name)));
  return {
    routine,
    wantsHelp: parsed.help,
    values: valuesOf({ ...parsed, flags: own }),
    json: added.json === true,
    yes: added.yes === true,
    dryRun: added["dry-run"] === true,
    door: added,
  };
};

export const routineHelp = async (routine: Routine): Promise<string> => {
  const { renderHelp } = await import("../usage/help.ts");
  const { about, help } = routine.header;
  return renderHelp({ command: `joue ${routine.name}`, about, help, spec: specOf(routine) });
};
