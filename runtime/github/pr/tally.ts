import { fitsWildcard } from "../../text/glob.ts";
import { type Check, type CheckState, type Counts, countStates, totalOf } from "./checks.ts";
import { currentChecksBeside, isInOwnWorkflow, isOwn, isServiceReport } from "./own-check.ts";
import type { RequiredCheck } from "./rules.ts";
import type { Snapshot } from "./snapshot.ts";

/** Which checks count. By default all of them do. */
export interface CheckFilter {
  required?: boolean;
  check?: string[];
  ignore?: string[];
  /** A required check counts even if `ignore` names it. */
  keepsRequired?: boolean;
}

export type Counted = Check & { required: boolean };

export interface Tally {
  checks: Counted[];
  counts: Counts;
  total: number;
  /** False where there are only the service's reports, and jobs that nobody asked for and that an `if` skipped. */
  hasEvidence: boolean;
  /** Required checks that GitHub does not show. */
  missing: string[];
  /** Our own job, in this run and others. */
  own: Counted[];
  /** Whether anything at all is still running, counted or not: a missing check may be waiting for it. */
  isRunning: boolean;
  /** Whether our workflow has other jobs here. One more may then be about to start, and no run will say so. */
  hasSiblings: boolean;
}

/** A commit status does not say which App set it, so it is taken by its name. */
const satisfies = (check: Check, { name, appId }: RequiredCheck): boolean =>
  check.kind !== "run" && check.name === name && (appId === undefined || (check.app?.id ?? appId) === appId);

export const tallyChecks = ({ ci, rules, own }: Snapshot, filter: CheckFilter = {}): Tally => {
  const { required: onlyRequired = false, check: only = [], ignore = [], keepsRequired = false } = filter;
  const all = currentChecksBeside(own, ci).map((check) => ({
    ...check,
    required: rules.required.some((rule) => satisfies(check, rule)),
  }));
  const others = all.filter((check) => !isOwn(own, check));

  const fits = (patterns: string[], name: string): boolean => patterns.some((pattern) => fitsWildcard(pattern, name));
  const isNamed = (name: string): boolean => (only.length === 0 || fits(only, name)) && !fits(ignore, name);
  const checks = others.filter(({ name, required }) =>
    required ? keepsRequired || isNamed(name) : !onlyRequired && isNamed(name),
  );

  // Under a filter, a check without a name may be one that matters: it can hold the PR up, and it cannot pass it.
  const counts = countStates(checks);
  const isFiltered = onlyRequired || only.length + ignore.length > 0;
  for (const [state, count] of Object.entries(ci.unlisted) as [CheckState, number][]) {
    if (!isFiltered || (state !== "pass" && state !== "skipped")) counts[state] += count;
  }

  const absent = ci.isListed ? rules.required.filter((rule) => !all.some((check) => satisfies(check, rule))) : [];
  const total = totalOf(counts);
  const provesNothing = (check: Counted): boolean =>
    isServiceReport(check) || (check.conclusion === "skipped" && !check.required);
  const idle = only.length === 0 ? checks.filter(provesNothing) : [];
  return {
    checks,
    counts,
    total,
    hasEvidence: total > idle.length,
    missing: [...new Set(absent.map(({ name }) => name))].filter((name) => keepsRequired || isNamed(name)),
    own: all.filter((check) => isOwn(own, check) && check.kind !== "run"),
    isRunning: ci.unlisted.pending > 0 || others.some(({ state }) => state === "pending"),
    hasSiblings: all.some((check) => isInOwnWorkflow(own, check) && !isOwn(own, check)),
  };
};
