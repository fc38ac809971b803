import { join } from "node:path";
import { withinTime } from "../../../../base/clock.ts";
import { JouetError } from "../../../../base/errors.ts";
import { fromRoot } from "../../../../base/fs/paths.ts";
import { workTreeOf } from "../../../../base/host.ts";
import { capture } from "../../../../base/process/capture.ts";
import { excerptOf, type Finding, pathMapper } from "../../model/findings.ts";
import { asArgument, type DiagHost, TIME_LIMIT_MS } from "../../model/programs.ts";
import type { Checker } from "./checkers.ts";
import type { Coverage } from "./parsers.ts";

/** One start of a checker. */
export interface CheckerJob {
  checker: Checker;
  program: string;
  cwd: string;
  files: string[];
}

export interface JobResult {
  findings: Finding[];
  coverage: [file: string, Coverage][];
  failed: boolean;
  /** The checker's message, if it stopped without checking. */
  error?: string;
}

/** For a checker that only counts what it read: halves the files until it reads all of a group, or none. */
const coverageByCount = async (host: DiagHost, job: CheckerJob, filesRead: number): Promise<JobResult["coverage"]> => {
  const { files } = job;
  if (filesRead === 0 || filesRead >= files.length)
    return files.map((file) => [file, filesRead ? "checked" : "ignored"]);
  const first = await attempt(host, { ...job, files: files.slice(0, files.length >> 1) });
  const readInFirst = first.coverage.filter(([, was]) => was === "checked").length;
  const rest = await coverageByCount(host, { ...job, files: files.slice(files.length >> 1) }, filesRead - readInFirst);
  return [...first.coverage, ...rest];
};

const attempt = async (host: DiagHost, job: CheckerJob): Promise<JobResult> => {
  const { checker, program, cwd, files } = job;
  const { root } = workTreeOf(host);
  const names = checker.wholeProject ? [] : ["--", ...files.map((file) => asArgument(fromRoot(cwd, join(root, file))))];
  const env = { ...host.env, ...checker.env };
  // The parsers load while the checker works.
  const [captured, { PARSERS }] = await Promise.all([
    withinTime(TIME_LIMIT_MS, host.signal, (signal) =>
      capture(program, [...checker.args, ...names], { cwd, env, signal }),
    ),
    import("./parsers.ts"),
  ]);
  if (!captured) throw new JouetError("timeout", `timed out after ${TIME_LIMIT_MS / 1000} s`);
  const { exitCode, stdout, stderr } = captured;
  const stopped = new JouetError("failed", stderr.trim() || stdout.trim() || `exit code ${exitCode}`);
  if (exitCode !== 0 && stdout.trim() === "") throw stopped;
  const { findings, coverage, filesRead } = PARSERS[checker.name](stdout);
  // These checkers exit 1 for findings and higher when a file went unread; cargo exits 101 for both.
  if (exitCode !== 0 && (findings.length === 0 || (exitCode > 1 && !checker.wholeProject))) throw stopped;
  const mapPath = pathMapper(root, cwd);
  return {
    findings: findings.map((found) => ({ ...found, file: mapPath(found.file), source_step: checker.name })),
    coverage:
      filesRead === undefined
        ? files.map((file) => [file, coverage?.(join(root, file)) ?? "checked"])
        : await coverageByCount(host, job, filesRead),
    failed: exitCode !== 0,
  };
};

export const runJob = (host: DiagHost, job: CheckerJob): Promise<JobResult> =>
  attempt(host, job).catch((error: unknown) => {
    if (host.signal.aborted || !(error instanceof JouetError)) throw error;
    return { findings: [], coverage: [], failed: true, error: excerptOf(error.message) };
  });
