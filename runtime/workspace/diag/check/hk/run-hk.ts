import { writeFileSync } from "node:fs";
import { withinTime } from "../../../../base/clock.ts";
import { messageOf } from "../../../../base/errors.ts";
import { workTreeOf } from "../../../../base/host.ts";
import { type CapturedOutput, capture, complaintOf } from "../../../../base/process/capture.ts";
import { LaunchError } from "../../../../base/process/launch.ts";
import { createLogPath } from "../../../../base/process/log-file.ts";
import { asArgument, type DiagHost } from "../../model/programs.ts";
import { hkProgram } from "./config.ts";
import type { HkResult, HkStep } from "./result.ts";

export type HkRun =
  | { kind: "ran"; result: HkResult; logPath: string | undefined }
  | { kind: "not_started" | "timed_out" | "refused"; reason: string; logPath?: string | undefined };

export const hkArguments = (hook: "check" | "fix", more: string[] = []): string[] => [
  ...["run", hook, "--safe", "--no-fail-fast"],
  ...(hook === "fix" ? ["--stash", "none", "--no-stage"] : []),
  ...["--format", "json", "--files0-from", "-", ...more],
];

export const stepFailed = ({ status, failure_allowed }: HkStep): boolean => status === "failed" && !failure_allowed;

const interpret = (host: DiagHost, captured: CapturedOutput, parse: (stdout: string) => HkResult): HkRun => {
  const printed = captured.stdout.trim() !== "";
  const logPath = printed ? createLogPath(host, "diag", "json") : undefined;
  if (logPath) writeFileSync(logPath, captured.stdout);
  try {
    return { kind: "ran", result: parse(captured.stdout), logPath };
  } catch (error) {
    const why = printed ? ` (${messageOf(error)})` : "";
    return { kind: "refused", reason: `hk gave no result${why}: ${complaintOf(captured)}`, logPath };
  }
};

/** Starts hk with the files on its standard input. Undefined if it runs out of time. */
export const startHk = (
  host: DiagHost,
  args: string[],
  files: string[],
  limitMs: number,
): Promise<CapturedOutput | undefined> => {
  const input = files.map((file) => `${asArgument(file)}\0`).join("");
  const cwd = workTreeOf(host).root;
  return withinTime(limitMs, host.signal, (signal) =>
    capture(hkProgram(host.env), args, { cwd, env: host.env, signal, input }),
  );
};

/** hk's exit code is that of whichever step failed, so only its document is read. */
export const runHk = async (host: DiagHost, args: string[], files: string[], limitMs: number): Promise<HkRun> => {
  try {
    // The parser loads while hk works.
    const [captured, { parseHkResult }] = await Promise.all([
      startHk(host, args, files, limitMs),
      import("./result.ts"),
    ]);
    if (captured) return interpret(host, captured, parseHkResult);
    return { kind: "timed_out", reason: `hk timed out after ${limitMs} ms` };
  } catch (error) {
    if (error instanceof LaunchError) return { kind: "not_started", reason: error.message };
    throw error;
  }
};

/** Why hk failed, when no step's failure explains it. */
export const ownFailure = ({ status, failure, steps }: HkResult): string | undefined =>
  status === "failed" && !steps.some(stepFailed) ? failure?.trimEnd() || "hk failed without saying why" : undefined;

export const wasCancelled = ({ status, steps }: HkResult): boolean =>
  status === "cancelled" || steps.some((step) => step.status === "cancelled");
