import { fitsWildcard } from "../../base/text/glob.ts";
import { oneLine, shorten } from "../../base/text/words.ts";
import { failingName } from "../../github/pr/attention.ts";
import { type Check, isFailing, isSkip } from "../../github/pr/checks.ts";
import { GRACE_MS } from "../../github/pr/grace.ts";
import { REPORT_PREFIX } from "../../github/pr/own-check.ts";
import { QUEUE_PREFIX } from "../../github/pr/queue-branches.ts";
import type { Snapshot } from "../../github/pr/snapshot.ts";
import { type Tally, tallyChecks } from "../../github/pr/tally.ts";
import { criteriaOf } from "../rules/options.ts";
import type { Outcome } from "./plan/facts.ts";
import type { QueueOptions } from "./queue.ts";

/** A commit's checks as they count for a candidate. The service's gates judge each PR, and never run on one. */
const tallyForCandidate = (pr: Snapshot, options: QueueOptions): Tally => {
  const ignored = [...options.candidate_ignore, `${REPORT_PREFIX}*`];
  const required = pr.rules.required.filter(({ name }) => !ignored.some((pattern) => fitsWildcard(pattern, name)));
  // A candidate is a draft for life, so its skips are compared with its PRs' own checks instead.
  const asReady = { ...pr, rules: { ...pr.rules, required }, drafts: [] };
  return tallyChecks(asReady, { ...criteriaOf(options), ignore: [...options.ignore, ...ignored] });
};

/** Whether opening a draft, or with `--push-only` pushing a branch, starts a check like this one. */
const isStartedByCandidate = ({ run }: Check, { push_only }: QueueOptions): boolean =>
  !run || run.event === (push_only ? "push" : "pull_request");

/** The checks that really ran on a PR's own head, and so must run on a candidate that holds it. */
export const checksThatRan = (pr: Snapshot, options: QueueOptions): string[] => {
  const ran = tallyForCandidate(pr, options).evidence.filter((check) => check.kind !== "run" && !isSkip(check));
  const startable = ran.filter((check) => isStartedByCandidate(check, options));
  // If that leaves out every workflow, another App's quick status must not stand in for them.
  return (startable.some(({ run }) => run) ? startable : ran).map(({ name }) => name);
};

/** Why CI's silence or skips are no evidence, and what would mend that. */
const whyNotRun = (names: string[], { checks }: Tally, { push_only }: QueueOptions): string => {
  const listed = shorten(oneLine(names.join(", ")), 200);
  const remedy = `Let it run for branches under ${QUEUE_PREFIX}`;
  if (checks.length === 0) {
    return push_only
      ? `No check ran. With --push-only, CI must run on pushes to ${QUEUE_PREFIX}**`
      : "No check ran. CI may skip drafts; if it runs on pushes, give --push-only";
  }
  if (!push_only && checks.some(isSkip))
    return `CI skips drafts, and did not run ${listed}. ${remedy}, or give --push-only`;
  return `${listed} did not run on it. ${remedy}, or give --candidate-ignore if it tests no code`;
};

export interface CandidateCi {
  /** A PR whose `ci` is that of the candidate's commit, and whose rules are the base's. */
  pr: Snapshot;
  /** How long CI has had to start. */
  ageMs: number;
  /** The checks that must really run on it. One that does not may be the very one that would fail. */
  expected: string[];
}

/** Judges a candidate's checks. It is pure. */
export const outcomeOf = ({ pr, ageMs, expected }: CandidateCi, options: QueueOptions): Outcome => {
  if (pr.lacking.length > 0)
    return { kind: "stalled", reason: `The token cannot see its checks; it needs ${pr.lacking.join(" and ")}` };
  const tally = tallyForCandidate(pr, options);
  const { checks, counts, missing, isRunning, hasEvidence } = tally;
  const failing = checks.find(({ state }) => state === "fail") ?? checks.find(isFailing);
  if (failing) return { kind: "failed", check: failingName(failing), url: failing.url };
  if (pr.ci.isStale || counts.pending + counts.fail + counts.cancelled > 0) return { kind: "pending" };

  const hasRun = (name: string): boolean => checks.some((check) => check.name === name && !isSkip(check));
  const lacking = [...new Set([...missing, ...expected.filter((name) => !hasRun(name))])];
  if (lacking.length === 0 && hasEvidence) return { kind: "passed" };
  if (isRunning || ageMs < GRACE_MS) return { kind: "pending" };
  if (lacking.length === 0 && options.allow_no_checks) return { kind: "passed" };
  return {
    kind: "stalled",
    reason: whyNotRun(lacking.length > 0 ? lacking : checks.map(({ name }) => name), tally, options),
  };
};
