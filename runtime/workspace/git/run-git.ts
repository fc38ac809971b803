import { JouetError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { workTreeOf } from "../../base/host.ts";
import { type CapturedOutput, capture, complaintOf, type OutputConsumer } from "../../base/process/capture.ts";

export type GitHost = Pick<Host, "workTree" | "env" | "signal">;

/** Runs git at the work tree's root, without prompts or a file system monitor. `args` start with the subcommand. */
export const runGit = async (
  host: GitHost,
  args: readonly string[],
  consume?: OutputConsumer,
): Promise<CapturedOutput> =>
  capture("git", ["--no-optional-locks", "-c", "core.fsmonitor=", ...args], {
    cwd: workTreeOf(host).root,
    env: { ...host.env, GIT_TERMINAL_PROMPT: "0" },
    signal: host.signal,
    consume,
  });

/** What a subcommand printed, with its last newline. Throws if it failed. */
export const outputOf = (subcommand: string | undefined, result: CapturedOutput): string => {
  if (result.exitCode === 0) return result.stdout;
  throw new JouetError("failed", `git ${subcommand} failed: ${complaintOf(result).replace(/^(fatal|error): /, "")}`);
};

/** git's output, with its last newline. */
export const git = async (host: GitHost, args: readonly string[], consume?: OutputConsumer): Promise<string> =>
  outputOf(args[0], await runGit(host, args, consume));

/** Like `git`, but undefined when git exits with an error. */
export const tryGit = async (host: GitHost, args: readonly string[]): Promise<string | undefined> => {
  const { exitCode, stdout } = await runGit(host, args);
  return exitCode === 0 ? stdout : undefined;
};

export const splitNames = (text: string): string[] => text.split("\0").slice(0, -1);
