import { formatAge } from "../../base/text/duration.ts";
import { oneLine, plural, quoteWord } from "../../base/text/words.ts";
import { TOKENS_THAT_READ_CHECKS } from "../api/token-kind.ts";
import { type Check, isFailing } from "./checks.ts";
import { isInGrace, type PrFacts } from "./grace.ts";
import { CHECKS } from "./permissions.ts";
import { isOpen } from "./snapshot.ts";
import type { CountedCheck, Tally } from "./tally.ts";

export const failingName = ({ kind, name, conclusion }: Check): string => {
  const how = conclusion === "action_required" ? "needs approval" : conclusion.replaceAll("_", " ");
  return oneLine(kind === "run" ? `${name} (workflow: ${how})` : name);
};

export const missingChecks = (names: string[]): string =>
  `Required ${names.length === 1 ? "check" : "checks"} ${names.join(", ")} ${names.length === 1 ? "has" : "have"} not started`;

export const SKIPPED_AS_DRAFT = "Its checks were skipped while it was a draft, and none has run since";

/** The required checks that are missing only because CI skips drafts. */
export const skippedAsDraft = ({ missing, draftSkips }: Tally): string[] =>
  missing.filter((name) => draftSkips.some((check) => check.name === name));

const checksMissing = (facts: PrFacts): string | false => {
  const { pr, tally, now } = facts;
  if (isInGrace(facts) || tally.isRunning || pr.lacking.length > 0) return false;
  const age = `${formatAge(now - pr.headSeenAt)} after the last push`;
  const skipped = skippedAsDraft(tally);
  if (skipped.length > 0) {
    const required = `Required ${skipped.length === 1 ? "check" : "checks"} ${skipped.join(", ")}`;
    return pr.state !== "draft" && `${required} did not run again after being skipped while the PR was a draft`;
  }
  if (tally.missing.length > 0) return `${missingChecks(tally.missing)} ${age}`;
  // Our own job shows that CI is alive, and that there is nothing else to it.
  return tally.total + tally.own.length === 0 && `No checks registered ${age}`;
};

/** Why a failure counts that GitHub's page may no longer show. */
export const whyFailureStillCounts = (failing: CountedCheck[]): string | undefined => {
  const skipped = failing.filter(({ despite }) => despite === "skip");
  const checks = skipped.length > 0 ? skipped : failing.filter(({ despite }) => despite);
  if (checks.length === 0) return undefined;
  const names = [...new Set(checks.map(({ name }) => oneLine(name)))];
  const why =
    skipped.length > 0
      ? `A later run skipped ${names.join(", ")}, and a skip clears no failure`
      : `A run that was started beside it passed ${names.join(", ")}, and both count`;
  const remedy = checks.some(({ required }) => required)
    ? "push again, since --ignore cannot leave out a required check"
    : `land with ${names.map((name) => `--ignore ${quoteWord(name)}`).join(" ")}`;
  return `${why}: re-run the failed run, or ${remedy}`;
};

/** A run that GitHub's policy on events blocked looks like this, and so does one whose file is not valid. */
export const isUnstartedTargetRun = (check: Check, all: Check[]): boolean =>
  check.kind === "run" &&
  check.run?.event === "pull_request_target" &&
  ["startup_failure", "failure"].includes(check.conclusion) &&
  !all.some(({ kind, run }) => kind === "check" && run?.id === check.run?.id);

/** It counts against the PR: many projects run their tests on that event, and those have then not run. */
const whyUnstarted = (failing: Check[], all: Check[]): string | undefined => {
  const check = failing.find((each) => isUnstartedTargetRun(each, all));
  if (!check) return undefined;
  const name = oneLine(check.name);
  return `${name} ran no job: it is on pull_request_target, which GitHub blocks by default in public repositories, or else its file is not valid. Move it to another event, or land with --ignore ${quoteWord(name)} if it tests nothing`;
};

const missingPermission = ({ pr: { lacking, isTokenFineGrained } }: PrFacts): string | false => {
  if (isTokenFineGrained && lacking.includes(CHECKS)) {
    return `The token cannot see this PR's checks, and a fine-grained token cannot be given that permission. Use ${TOKENS_THAT_READ_CHECKS}`;
  }
  const needs = lacking.map((name) => `\`${name}\``).join(" and ");
  return lacking.length > 0 && `The token cannot see all of this PR; it needs ${needs}`;
};

const checksFailing = ({ pr, tally: { counts, checks } }: PrFacts): string | false => {
  const count = counts.fail + counts.cancelled;
  const failing = checks.filter(isFailing);
  const names = failing.length > 0 ? `: ${failing.map(failingName).join(", ")}` : "";
  const why = whyUnstarted(failing, pr.ci.checks) ?? whyFailureStillCounts(failing);
  return count > 0 && `${count} failing${names}${why ? `. ${why}` : ""}`;
};

/** What can be wrong with a PR, in the order it is reported. Each gives its message when it applies. */
const CONCERNS = {
  conflict: ({ pr }) =>
    pr.mergeable === "conflicting" &&
    `Conflicts with ${pr.base}; pull_request workflows will not run until it is rebased`,
  missing_permission: missingPermission,
  checks_failing: checksFailing,
  checks_missing: checksMissing,
  changes_requested: ({ pr }) => pr.review === "changes_requested" && "A reviewer requested changes",
  unresolved_threads: ({ pr }) => pr.unresolvedThreads > 0 && plural(pr.unresolvedThreads, "unresolved review thread"),
  // A merge queue does its own updating.
  behind_base: ({ pr }) =>
    pr.isBehind && pr.queue === "none" && `Behind ${pr.base}; update the branch before it can merge`,
  queue_ejected: ({ pr }) =>
    pr.queue === "available" && pr.ejection !== undefined && `Removed from the merge queue: ${pr.ejection}`,
  draft: ({ pr }) => pr.state === "draft" && "The PR is a draft",
  mergeable_unknown: ({ pr }) =>
    pr.mergeable === "unknown" && "GitHub has not finished computing mergeability; run again shortly",
} satisfies Record<string, (facts: PrFacts) => string | false>;

export type AttentionCode = keyof typeof CONCERNS;

/** @luau */
export interface Attention {
  code: AttentionCode;
  message: string;
}

export const attentionOf = (facts: PrFacts): Attention[] =>
  isOpen(facts.pr)
    ? (Object.keys(CONCERNS) as AttentionCode[]).flatMap((code) => {
        const message = CONCERNS[code](facts);
        return message ? { code, message } : [];
      })
    : [];
