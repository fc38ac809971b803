import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { styleText } from "node:util";
import { execa } from "execa";
import { JouetError } from "../../runtime/base/errors.ts";
import { quoteWord } from "../../runtime/base/text/words.ts";
import { DIST, type User } from "./user.ts";

const READING_PAUSE_MS = 400;
const LONGEST_COMMAND_MS = 45_000;

export interface Chapter {
  title: string;
  play(user: User): Promise<void>;
}

interface Step {
  run: ["joue" | "jouet", ...string[]];
  exit: number;
  /** What the output must hold. */
  shows: string[];
  /** Sees each line as it is printed. */
  onLine?(line: string): void;
}

const styled = (style: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;

export const heading = (title: string): void => console.log(styled(["bold", "underline"], title));

export const showCommand = (typed: string): void => console.log(styled("bold", `$ ${typed}`));

export const say = async (narration: string): Promise<void> => {
  if (process.stdout.isTTY) await setTimeout(READING_PAUSE_MS);
  console.log(`\n${styled("cyan", `# ${narration}`)}`);
};

export const ensure = (isTrue: boolean, expectation: string): void => {
  if (!isTrue) throw new JouetError("failed", `the demo expected ${expectation}`);
};

/** Runs a built command, showing its output as it comes. Throws unless it ends as the step says. */
export const show = async ({ cwd, env }: User, { run, exit, shows, onLine }: Step): Promise<void> => {
  const [program, ...words] = run;
  const typed = run.map(quoteWord).join(" ");
  showCommand(typed);
  const child = execa(process.execPath, [join(DIST, `${program}.cjs`), ...words], {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
    all: true,
    reject: false,
    timeout: LONGEST_COMMAND_MS,
  });
  for await (const line of child.iterable({ from: "all" })) {
    console.log(line);
    onLine?.(line);
  }
  const { exitCode, signal, all } = await child;
  if (exitCode !== 0) console.log(styled("dim", `(exit ${exitCode ?? signal})`));
  ensure(exitCode === exit, `\`${typed}\` to exit ${exit}, not ${exitCode ?? signal}`);
  for (const text of shows) ensure(all.includes(text), `\`${typed}\` to print "${text}"`);
};
