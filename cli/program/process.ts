import { toJouetError } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { claimProcess } from "../../runtime/base/process/ownership.ts";
import { isTerminal, STDERR, STDOUT, writeRaw, writeText } from "../../runtime/base/process/streams.ts";

const AGENT_VARIABLES = ["AI_AGENT", "CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "CURSOR_AGENT", "GEMINI_CLI"];
export const DISPLAYS = ["agent", "human", "plain"] as const;

const flagWords = (): string[] => {
  const words = process.argv.slice(2);
  return words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
};

/** Splits off the `--json` and `--display` that were typed before a command's name. */
export const splitLeadingFlags = (words: string[]): [flags: string[], rest: string[]] => {
  let end = 0;
  while (/^--(json$|display(=|$))/.test(words[end] ?? "")) end += words[end] === "--display" ? 2 : 1;
  return [words.slice(0, end), words.slice(end)];
};

export const isAgent = (): boolean => process.env.AI_AGENT !== "0" && AGENT_VARIABLES.some((name) => process.env[name]);

/** Whether output on `fd` is for a person: JSON is then indented, and a wait shows a live line. */
export const isForHuman = (fd: number): boolean => {
  const words = flagWords().flatMap((word) => (word.startsWith("--display=") ? word.split("=") : [word]));
  const chosen = words.includes("--display") ? words[words.lastIndexOf("--display") + 1] : process.env.JOUET_DISPLAY;
  return DISPLAYS.some((display) => display === chosen) ? chosen === "human" : !isAgent() && isTerminal(fd);
};

/** JSON leaves C1 controls as they are, and some terminals obey them. */
const escapeControl = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const printJson = (document: unknown): void => {
  const text = JSON.stringify(document ?? null, null, isForHuman(STDOUT) ? 2 : undefined);
  writeRaw(STDOUT, `${text.replace(/[\x7f-\x9f]/g, escapeControl)}\n`);
};

export const printOutcome = (outcome: Outcome, json: boolean): number => {
  if (json) printJson(outcome.json);
  else if (outcome.text !== "") writeText(STDOUT, `${outcome.text}\n`);
  return outcome.exitCode;
};

/** Prints an error. The command line may not have parsed, so `--json` is looked for in the raw words. */
const printError = (thrown: unknown): number => {
  const error = toJouetError(thrown);
  if (flagWords().includes("--json")) printJson(error.document);
  else writeText(STDERR, error.text);
  return error.exitCode;
};

/** Runs a program on this process's arguments. All output is written by then, so nothing is waited for. */
export const runMain = (program: (words: string[]) => Promise<number>): void => {
  claimProcess();
  program(process.argv.slice(2)).catch(printError).then(process.exit);
};
