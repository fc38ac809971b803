import { indent, oneLine } from "../../base/text/words.ts";
import type { Check, CheckCounts, CheckState } from "../pr/checks.ts";
import type { PrHost } from "../pr/host.ts";
import type { JobFailure } from "./logs/failure.ts";

/** @luau Check */
export interface CheckReport extends JobFailure {
  name: string;
  workflow: string | undefined;
  state: CheckState;
  conclusion: string | undefined;
  required: true | undefined;
  url: string | undefined;
  run_id: number | undefined;
  job_id: number | undefined;
}

/** What a wait for a PR's checks and a wait for a workflow run both give. */
export interface ChecksResult {
  repo: string;
  head_sha: string;
  result: string;
  elapsed_s: number;
  counts: CheckCounts;
  checks?: CheckReport[];
}

export interface LogArgs {
  log_lines?: number | undefined;
  no_logs?: boolean;
}

const DEFAULT_LOG_LINES = 60;
/** A matrix that fails all over mostly fails for one reason, and each log costs two requests. */
const MAX_LOGS = 10;
const RANK: Record<CheckState, number> = { fail: 0, cancelled: 1, pending: 2, pass: 2, skipped: 2 };

export const reportOf = (check: Check & { required?: boolean }): CheckReport => ({
  name: oneLine(check.name),
  workflow: check.run?.workflow,
  state: check.state,
  conclusion: check.state === "pending" ? undefined : check.conclusion,
  required: check.required || undefined,
  url: check.url,
  run_id: check.run?.id,
  job_id: check.kind === "check" && check.run ? check.id : undefined,
});

/** Failures first, each with the step that failed and the end of its log. */
export const explainChecks = async (
  host: PrHost,
  repo: string,
  checks: CheckReport[],
  args: LogArgs,
): Promise<CheckReport[]> => {
  const sorted = checks.toSorted(
    (a, b) => RANK[a.state] - RANK[b.state] || (a.name < b.name ? -1 : Number(a.name > b.name)),
  );
  const failed = args.no_logs ? [] : sorted.filter(({ state, job_id }) => state === "fail" && job_id !== undefined);
  if (failed.length > MAX_LOGS)
    host.output.note(`showing the logs of the first ${MAX_LOGS} of ${failed.length} failed jobs`);
  for (const check of failed.slice(0, MAX_LOGS)) {
    const { explainJob } = await import("./logs/failure.ts");
    Object.assign(
      check,
      await explainJob(host, { repo, jobId: check.job_id as number, lines: args.log_lines ?? DEFAULT_LOG_LINES }),
    );
  }
  return sorted;
};

export const countsText = ({ pass, fail, skipped, pending, cancelled }: CheckCounts): string =>
  `${pass} pass, ${fail} fail, ${skipped} skipped, ${pending} pending${cancelled > 0 ? `, ${cancelled} cancelled` : ""}`;

export const failureBlocks = (checks: CheckReport[]): string[] =>
  checks
    .filter(({ state }) => RANK[state] < 2)
    .map(({ name, state, failed_step, url, log_excerpt = [], log_path }) => {
      const heading = `${state === "fail" ? "FAIL" : "CANCELLED"} ${name}${failed_step ? `  step "${failed_step}"` : ""}`;
      const details = [...(url ? [url] : []), ...log_excerpt, ...(log_path ? [`full log: ${log_path}`] : [])];
      return [heading, ...details.map((line) => indent(line, 2))].join("\n");
    });

/** What a wait that ran out of time was still waiting for. */
export const unfinishedLines = (checks: CheckReport[], missing: string[] = []): string[] => [
  ...checks
    .filter(({ state }) => state === "pending")
    .map(({ name, url }) => `  pending: ${name}${url ? `  ${url}` : ""}`),
  ...missing.map((name) => `  not started: ${name}`),
];
