import { workTreeOf } from "../../base/host.ts";
import { recordFix } from "../ledger/own.ts";
import { hasHkConfig } from "./check/hk/config.ts";
import { type HkRun, hkArguments, ownFailure, runHk, stepFailed, wasCancelled } from "./check/hk/run-hk.ts";
import { changedFrom, readContents } from "./model/contents.ts";
import { type DiagHost, TIME_LIMIT_MS } from "./model/programs.ts";

export interface FixResult {
  status: "ran" | "no_config" | "refused" | "timed_out" | "failed";
  files: string[];
  /** The files whose bytes changed, also when hk did not finish. */
  formatted: string[];
  failed_steps?: string[] | undefined;
  reason?: string | undefined;
  duration_ms: number;
}

export interface FixOptions {
  /** Every step, if none is named. */
  steps?: string[] | undefined;
  timeoutMs?: number | undefined;
}

type Ending = Pick<FixResult, "status" | "failed_steps" | "reason">;

export const fixArguments = (steps: string[]): string[] =>
  hkArguments(
    "fix",
    steps.flatMap((step) => (step.startsWith("-") ? `--step=${step}` : ["--step", step])),
  );

const endingOf = (run: HkRun): Ending => {
  if (run.kind !== "ran") return { status: run.kind === "not_started" ? "failed" : run.kind, reason: run.reason };
  const { result } = run;
  if (wasCancelled(result)) return { status: "failed", reason: "hk was cancelled" };
  const failure = ownFailure(result);
  if (failure) return { status: result.steps.length === 0 ? "refused" : "failed", reason: failure };
  const failed = result.steps.filter(stepFailed).map(({ name }) => name);
  return { status: "ran", failed_steps: failed.length > 0 ? failed : undefined, reason: result.reason ?? undefined };
};

const runFixers = async (host: DiagHost, files: string[], options: FixOptions): Promise<Ending> => {
  if (!hasHkConfig(host)) return { status: "no_config", reason: "the fixers are hk's, and there is no hk.pkl" };
  if (files.length === 0) return { status: "ran", reason: "no files to fix" };
  return endingOf(await runHk(host, fixArguments(options.steps ?? []), files, options.timeoutMs ?? TIME_LIMIT_MS));
};

/** Runs hk's fixers on those of `files` that exist; their paths are from the work tree's root. */
export const fixFiles = async (host: DiagHost, given: string[], options: FixOptions = {}): Promise<FixResult> => {
  const { root } = workTreeOf(host);
  const startedAt = host.clock.now();
  const before = readContents(root, given);
  const files = [...before.keys()];
  const ending = await runFixers(host, files, options);
  const formatted = changedFrom(root, before);
  const fix = { ...ending, files, formatted, duration_ms: Math.round(host.clock.now() - startedAt) };
  await recordFix(host, fix);
  return fix;
};
