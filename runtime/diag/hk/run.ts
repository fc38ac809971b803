import { writeFileSync } from "node:fs";
import { messageOf } from "../../errors.ts";
import { workTreeOf } from "../../git/run.ts";
import { type Captured, complaintOf } from "../../process/capture.ts";
import { type Launch, LaunchError, launchError, OWN_GROUP } from "../../process/launch.ts";
import { createLogPath } from "../../process/log-file.ts";
import { supervise } from "../../process/supervise.ts";
import { asArgument, type DiagHost, withinTime } from "../programs.ts";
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

const feed = async (program: string, args: string[], input: string, launch: Launch): Promise<Captured> => {
  const { execa } = await import("execa");
  const { cwd, env, signal } = launch;
  signal.throwIfAborted();
  const child = execa(program, args, { cwd, env, extendEnv: false, input, detached: OWN_GROUP, reject: false });
  const supervision = child.pid === undefined ? undefined : supervise(child.pid, launch);
  // Something that hk left running may hold its pipes open past the time limit.
  const hangUp = (): void => {
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  };
  signal.addEventListener("abort", hangUp);
  const result = await child;
  signal.removeEventListener("abort", hangUp);
  await supervision?.release();
  signal.throwIfAborted();
  if (child.pid === undefined) throw launchError(program, launch, result.cause ?? result);
  return { exitCode: result.exitCode ?? 1, stdout: result.stdout, stderr: result.stderr };
};

export const stepFailed = ({ status, failure_allowed }: HkStep): boolean => status === "failed" && !failure_allowed;

const interpret = async (host: DiagHost, captured: Captured): Promise<HkRun> => {
  const { parseHkResult } = await import("./result.ts");
  const printed = captured.stdout.trim() !== "";
  const logPath = printed ? createLogPath(host, "diag", "json") : undefined;
  if (logPath) writeFileSync(logPath, captured.stdout);
  try {
    return { kind: "ran", result: parseHkResult(captured.stdout), logPath };
  } catch (error) {
    const why = printed ? ` (${messageOf(error)})` : "";
    return { kind: "refused", reason: `hk gave no result${why}: ${complaintOf(captured)}`, logPath };
  }
};

/** hk's exit code is that of whichever step failed, so only its document is read. */
export const runHk = async (host: DiagHost, args: string[], files: string[], limitMs: number): Promise<HkRun> => {
  const input = files.map((file) => `${asArgument(file)}\0`).join("");
  const cwd = workTreeOf(host).root;
  try {
    const captured = await withinTime(limitMs, host.signal, (signal) =>
      feed(hkProgram(host.env), args, input, { cwd, env: host.env, signal }),
    );
    return captured
      ? await interpret(host, captured)
      : { kind: "timed_out", reason: `hk timed out after ${limitMs} ms` };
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
