import { nonEmpty } from "../../base/collections.ts";
import { EXIT, JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { formatElapsed } from "../../base/text/duration.ts";
import type { WaitArgs } from "../../base/wait/wait.ts";
import { describeTarget, prRef, targetOf } from "../api/target.ts";
import { missingChecks, SKIPPED_AS_DRAFT, whyFailureStillCounts } from "../pr/attention.ts";
import { checksToCome, type PrFacts } from "../pr/grace.ts";
import type { PrHost } from "../pr/host.ts";
import { judge } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import type { CheckFilter, Tally } from "../pr/tally.ts";
import type { ChecksResult, LogArgs } from "./check-report.ts";
import { countsText, explainChecks, failureBlocks, reportOf, unfinishedLines } from "./check-report.ts";
import { CiEvents } from "./ci-events.ts";
import { GitHubWait } from "./github-wait.ts";
import { probePaths, SnapshotPoller } from "./pr-watch.ts";

/** @luau */
export interface CiResult extends ChecksResult {
  pr: number;
  head_changed?: true;
  message?: string;
  missing?: string[];
  ignored?: string[];
}

export interface CiArgs extends WaitArgs, CheckFilter, LogArgs {
  pr: string | undefined;
  repo: string | undefined;
  sha: string | undefined;
  all: boolean;
  appear_timeout: number;
}

export const CI_RESULTS = {
  conflict: { exitCode: EXIT.precondition, word: "CONFLICT" },
  no_checks: { exitCode: EXIT.failed, word: "NO_CHECKS" },
  failure: { exitCode: EXIT.failed, word: "FAIL" },
  success: { exitCode: EXIT.ok, word: "PASS" },
  timeout: { exitCode: EXIT.timeout, word: "PENDING" },
};

export interface CiWaitEnd {
  result: keyof typeof CI_RESULTS;
  message?: string | undefined;
}

/** The PR is read again this often even if no probe shows a change, in case one was missed. */
export const CI_REREAD_MS = 300_000;

export const checkSha = (sha: string | undefined): string | undefined => {
  if (sha === undefined || /^[0-9a-f]{7,64}$/i.test(sha)) return sha?.toLowerCase();
  throw new JouetError("usage", `--sha takes 7 or more hex digits, not \`${sha}\``);
};

const endingOf = (facts: PrFacts, args: CiArgs, idleMs: number): CiWaitEnd | undefined => {
  const { checks, counts, total, hasEvidence, draftSkips, missing, isRunning } = facts.tally;
  if (counts.fail + counts.cancelled > 0)
    return args.all && counts.pending > 0 ? undefined : { result: "failure", message: whyFailureStillCounts(checks) };
  if (counts.pending > 0) return undefined;
  if (total > 0 && missing.length === 0) {
    if (checksToCome(facts)) return undefined;
    return !hasEvidence && draftSkips.length > 0
      ? { result: "no_checks", message: SKIPPED_AS_DRAFT }
      : { result: "success" };
  }
  // What is still running may yet start the check that is awaited.
  if (isRunning || idleMs < args.appear_timeout * 1000) return undefined;
  const what = missing.length > 0 ? missingChecks(missing) : "No checks showed up";
  return { result: "no_checks", message: `${what} within ${formatElapsed(args.appear_timeout * 1000)}` };
};

const stateOf = ({ counts, total, missing }: Tally): string =>
  `${total > 0 ? countsText(counts) : "no checks yet"}${missing.length > 0 ? `; not started: ${missing.join(", ")}` : ""}`;

/** `jouet wait ci`. */
export const waitCi = async (args: CiArgs, given: PrHost): Promise<Outcome<CiResult>> => {
  const commit = checkSha(args.sha);
  const target = await targetOf(given, args);
  const wait = new GitHubWait(given, args, describeTarget(target));
  const { host } = wait;
  const watch = new SnapshotPoller(host, target, { maxAgeMs: CI_REREAD_MS, commit });
  const events = args.jsonl ? new CiEvents(wait) : undefined;

  let last!: { pr: Snapshot; tally: Tally };
  const heads: Map<string, number> = new Map(host.checkpoint?.("heads", () => [...heads]));
  const ending = await wait.until<CiWaitEnd>(async () => {
    const pr = await watch.read();
    const now = host.clock.now();
    const judgement = judge(pr, now, args);
    const { tally, attention } = judgement;
    host.onJudged?.(pr, judgement);
    const concern = (code: string): string | undefined => attention.find((item) => item.code === code)?.message;
    if (pr.lacking.length > 0)
      throw new JouetError("remote", concern("missing_permission") ?? `the token needs ${pr.lacking.join(", ")}`);
    last = { pr, tally };
    wait.label = prRef(pr);
    const head = commit ?? pr.headOid;
    heads.set(head, heads.get(head) ?? now);
    await events?.emitChanges(pr, tally.checks);
    const conflict = watch.hasConfirmedConflict ? concern("conflict") : undefined;
    const result: CiWaitEnd | undefined = conflict
      ? { result: "conflict", message: conflict }
      : endingOf({ pr, tally, now }, args, now - (heads.get(head) ?? now));
    const others = commit
      ? [{ repo: pr.repo, commit, paths: Object.values(probePaths(pr.repo, pr.number, commit)) }]
      : [];
    const changesAt = tally.isRunning ? undefined : (heads.get(head) ?? now) + args.appear_timeout * 1000;
    return { state: stateOf(tally), result, pr, others, changesAt };
  });

  const { pr, tally } = last;
  const { result, message } = ending ?? { result: "timeout" };
  const isAtHead = pr.headOid.startsWith(commit ?? "");
  const sha = isAtHead ? pr.headOid : (commit ?? "");
  const checks = await explainChecks(host, pr.repo, tally.checks.map(reportOf), args);
  const ignored = nonEmpty(tally.own.map(({ name }) => name));
  return wait.outcome({
    exitCode: CI_RESULTS[result].exitCode,
    json: {
      repo: pr.repo,
      pr: pr.number,
      head_sha: sha,
      head_changed: heads.size > 1 || !isAtHead || undefined,
      result,
      message,
      elapsed_s: wait.elapsedSeconds,
      counts: tally.counts,
      checks: nonEmpty(checks),
      missing: nonEmpty(tally.missing),
      ignored,
    },
    text: [
      `${CI_RESULTS[result].word} ${prRef(pr)} @ ${sha.slice(0, 7)}  ${countsText(tally.counts)}  (${wait.elapsed})`,
      ...(message ? [`  ${message}`] : []),
      ...(result === "timeout" ? unfinishedLines(checks, tally.missing) : []),
      ...(ignored ? [`  not counted, as it is this job: ${ignored.join(", ")}`] : []),
      ...failureBlocks(checks),
    ].join("\n"),
  });
};
