import { fitsWildcard } from "../../base/text/glob.ts";
import { quoteWord } from "../../base/text/words.ts";
import { prRef } from "../api/target.ts";
import {
  type Attention,
  type AttentionCode,
  attentionOf,
  isUnstartedTargetRun,
  missingChecks,
  skippedAsDraft,
} from "./attention.ts";
import { isFailing } from "./checks.ts";
import { checksToCome, type Facts, isInGrace } from "./grace.ts";
import { MERGEABLE_STATES } from "./hidden-rules.ts";
import type { Snapshot } from "./snapshot.ts";
import { type CheckFilter, type Counted, type Tally, tallyChecks } from "./tally.ts";

/** The one thing that a PR needs next. */
export interface Verdict {
  action: string;
  kind: "act" | "wait" | "done";
  reason: string;
  command?: string | undefined;
}

export interface Judgement {
  tally: Tally;
  attention: Attention[];
  next: Verdict;
}

/** What a caller has said about how to judge. By default every check and thread counts. */
export interface Criteria extends CheckFilter {
  /** Unresolved threads hold the PR only where the base's rules say so. */
  allowThreads?: boolean;
  /** Patterns for the bases that are meant, even if one is another PR's branch. */
  into?: string[];
}

interface Case extends Facts {
  criteria: Criteria;
  attention: Attention[];
  ref: string;
}

interface Rule {
  action: string;
  kind: Verdict["kind"];
  /** The reason, when the rule applies. */
  when(given: Case): string | false | undefined;
  command?(given: Case): string;
}

export const ghPr = (verb: string, { number, repo }: Snapshot): string => `gh pr ${verb} ${number} --repo ${repo}`;

const concern = (code: AttentionCode, kind: Verdict["kind"], command: (given: Case) => string): Rule => ({
  action: code,
  kind,
  when: ({ attention }) => attention.find((item) => item.code === code)?.message,
  command,
});

const waitUntil =
  (condition: string) =>
  ({ ref }: Case): string =>
    `jouet wait pr ${ref} --until ${condition}`;

const waitCi = ({ ref }: Case): string => `jouet wait ci ${ref}`;

/** In a fork's checkout, `origin` is the fork. */
const mergeBase = ({ pr }: Case): string =>
  pr.fork
    ? `git fetch ${quoteWord(pr.url.replace(/\/pull\/\d+$/, ".git"))} ${quoteWord(pr.base)} && git merge FETCH_HEAD`
    : `git fetch origin ${quoteWord(pr.base)} && git merge ${quoteWord(`origin/${pr.base}`)}`;

/** A check that was cancelled or never let run has no log to read. */
const mendChecks = (given: Case): string => {
  const { pr, tally } = given;
  const failing = tally.checks.filter(isFailing);
  const runId = failing[0]?.run?.id;
  if (runId && failing.every(({ state }) => state === "cancelled")) return `gh run rerun ${runId} --repo ${pr.repo}`;
  if (runId && failing.every((check) => isUnstartedTargetRun(check, pr.ci.checks)))
    return `gh run view ${runId} --repo ${pr.repo}`;
  const needsApproval = failing.every(({ kind, conclusion }) => kind === "run" && conclusion === "action_required");
  return runId && needsApproval ? `gh api -X POST repos/${pr.repo}/actions/runs/${runId}/approve` : waitCi(given);
};

const awaitedOwn = ({ tally }: Case): Counted | undefined =>
  tally.own.find(({ required, state }) => required && state === "pending");

const ownRequired = (given: Case): string | undefined => {
  const own = given.pr.own?.isReadOnly ? undefined : awaitedOwn(given);
  return (
    own &&
    `This job, ${own.name}, is a required check: GitHub allows no merge until it ends, so it can never merge the PR. Take it off the required checks`
  );
};

const checksPending = (given: Case): string | undefined => {
  const { counts, total, missing, isRunning } = given.tally;
  const awaited = missing.length > 0 && (isRunning || isInGrace(given)) && missingChecks(missing);
  if (counts.pending > 0) return `${counts.pending} of ${total} checks pending${awaited ? `. ${awaited}` : ""}`;
  return awaited || checksToCome(given);
};

/** Reopening a PR is the one way to start its workflows afresh without a push. */
const startChecks = ({ pr, tally }: Case): string =>
  skippedAsDraft(tally).length > 0
    ? `${ghPr("close", pr)} && ${ghPr("reopen", pr)}`
    : `gh run list --commit ${pr.headOid} --repo ${pr.repo}`;

export const isMeantBase = (into: string[], { base }: Snapshot): boolean =>
  into.some((pattern) => fitsWildcard(pattern, base));

const stackedByHand = ({ pr, criteria: { into = [] } }: Case): string | undefined => {
  const { parent, base } = pr;
  if (!parent || pr.stackedOn?.length || isMeantBase(into, pr)) return undefined;
  const [state, advice] =
    parent.state === "open" ? ["is still open", "Land that first, then retarget"] : ["is already merged", "Retarget"];
  return `Its base ${base} is the branch of #${parent.number}, which ${state}. ${advice} this PR to ${parent.base}, or land it with --into ${quoteWord(base)} if that base is meant`;
};

const unresolvedThreads = ({ pr, attention, criteria }: Case): string | undefined => {
  const message = attention.find(({ code }) => code === "unresolved_threads")?.message;
  if (!criteria.allowThreads || !message) return message;
  return pr.rules.needsResolvedThreads ? `${message}, which the rules of ${pr.base} do not allow` : undefined;
};

/** GitHub checks the rules itself when it queues a PR, and no token can get past them there. */
const QUEUES = [...MERGEABLE_STATES, "behind", "blocked"];

const blocked = (given: Case): string | false => {
  const { pr } = given;
  if (pr.rules.isLocked) return `The branch ${pr.base} is locked`;
  // GitHub is waiting for this very job, which only reports.
  if (pr.own?.isReadOnly && pr.mergeState === "blocked" && awaitedOwn(given)) return false;
  if ((pr.queue === "available" ? QUEUES : MERGEABLE_STATES).includes(pr.mergeState)) return false;
  const { active } = pr.rules;
  const candidates = active.length > 0 ? `The active rules are: ${active.join(", ")}` : "It shows this token no rules";
  return `GitHub reports the merge as ${pr.mergeState} by branch protection or a ruleset, and does not say which. ${candidates}${pr.workflowBlock ? `. ${pr.workflowBlock.explanation}` : ""}`;
};

/** How long the merge state gets to catch up with the last check or review, before it is believed. */
const MERGE_STATE_LAG_MS = 15_000;

const blockedByWorkflowFile = ({ pr, now }: Case): string | false => {
  const { workflowBlock, rules, ci } = pr;
  if (!workflowBlock || (rules.hasOpaqueRule && !workflowBlock.isCertain)) return false;
  const times = [
    Date.parse(pr.updatedAt ?? ""),
    ...ci.checks.map(({ startedAt, endedAt }) => endedAt ?? startedAt ?? 0),
  ];
  const mayLag = rules.active.length > 0 && times.some((time) => now - time < MERGE_STATE_LAG_MS);
  return !mayLag && workflowBlock.explanation;
};

const showRules = ({ pr }: Case): string => `gh ruleset check ${quoteWord(pr.base)} --repo ${pr.repo}`;

/** The first rule that applies wins, and a PR is ready only when none does. */
const RULES: Rule[] = [
  { action: "merged", kind: "done", when: ({ pr }) => pr.state === "merged" && "Merged" },
  {
    action: "closed",
    kind: "done",
    when: ({ pr }) => pr.state === "closed" && "Closed without merging; reopen it to continue",
  },
  {
    action: "queued",
    kind: "wait",
    when: ({ pr }) => pr.queue === "queued" && "In the merge queue",
    command: waitUntil("merged"),
  },
  concern("draft", "act", ({ pr }) => ghPr("ready", pr)),
  concern("conflict", "act", mergeBase),
  concern("missing_permission", "act", () => "gh auth status"),
  { action: "own_check_required", kind: "act", when: ownRequired, command: showRules },
  concern("mergeable_unknown", "wait", waitUntil("mergeable")),
  concern("behind_base", "act", mergeBase),
  concern("checks_failing", "act", mendChecks),
  // Before any wait for CI, which often does not run for such a base.
  {
    action: "stacked",
    kind: "act",
    when: stackedByHand,
    command: ({ pr }) => `${ghPr("edit", pr)} --base ${quoteWord(pr.parent?.base ?? "")}`,
  },
  { action: "checks_pending", kind: "wait", when: checksPending, command: waitCi },
  {
    action: "checks_missing",
    kind: "act",
    when: ({ tally, attention }) =>
      tally.missing.length > 0 && attention.find(({ code }) => code === "checks_missing")?.message,
    command: startChecks,
  },
  concern("changes_requested", "act", ({ ref }) => `jouet pr threads ${ref} --include-reviews`),
  {
    action: "unresolved_threads",
    kind: "act",
    when: unresolvedThreads,
    command: ({ ref }) => `jouet pr threads ${ref}`,
  },
  {
    action: "awaiting_approval",
    kind: "wait",
    when: ({ pr }) =>
      pr.review !== undefined && pr.review !== "approved" && `Waiting for ${pr.awaitedReview ?? "an approving review"}`,
    command: waitUntil("approved"),
  },
  {
    action: "stacked",
    kind: "act",
    when: ({ pr }) =>
      Boolean(pr.stackedOn?.length) &&
      `Merging it would also merge #${pr.stackedOn?.join(", #")}, below it in its stack`,
    command: ({ pr }) => `joue land ${pr.repo}#${pr.stackedOn?.[0]}`,
  },
  concern("queue_ejected", "act", ({ pr }) => `${ghPr("merge", pr)} --match-head-commit ${pr.headOid}`),
  {
    action: "mergeable_unknown",
    kind: "wait",
    when: ({ pr }) =>
      pr.mergeState === "unknown" && "GitHub has not finished computing the merge state; run again shortly",
    command: waitUntil("mergeable"),
  },
  { action: "missing_permission", kind: "act", when: blockedByWorkflowFile, command: () => "gh auth status" },
  { action: "blocked", kind: "wait", when: blocked, command: waitUntil("any-change") },
  {
    action: "auto_merge",
    kind: "wait",
    when: ({ pr }) => pr.autoMerge && "Auto-merge is enabled; GitHub will merge it",
    command: waitUntil("merged"),
  },
];

export const READY = "ready_to_merge";

const ready = ({ pr, tally, ref }: Case): Verdict => {
  const checks = tally.hasEvidence ? `Checks pass (${tally.counts.pass}/${tally.total})` : "No checks ran";
  const [method = "squash"] = pr.queue === "none" ? pr.rules.methods : [];
  const flags = `${method === "squash" ? "" : ` --method ${method}`}${tally.hasEvidence ? "" : " --allow-no-checks"}`;
  return {
    action: READY,
    kind: "done",
    reason: `${checks}, ${pr.review ?? "no review required"}, ${pr.unresolvedThreads || "no"} unresolved threads`,
    command: `jouet pr land ${ref}${flags}`,
  };
};

/** The one judgement of a PR. It is pure: the same snapshot at the same time gets the same verdict everywhere. */
export const judge = (pr: Snapshot, now: number, criteria: Criteria = {}): Judgement => {
  const facts = { pr, now, tally: tallyChecks(pr, criteria) };
  const given = { ...facts, criteria, attention: attentionOf(facts), ref: prRef(pr) };
  const judged = (next: Verdict): Judgement => ({ tally: given.tally, attention: given.attention, next });
  for (const { action, kind, when, command } of RULES) {
    const reason = when(given);
    if (reason) return judged({ action, kind, reason, command: command?.(given) });
  }
  return judged(ready(given));
};
