import { quoteWord } from "../../text/words.ts";
import { prRef } from "../target.ts";
import { type Attention, type AttentionCode, attentionOf, type Facts, isInGrace, missingChecks } from "./attention.ts";
import { isFailing } from "./checks.ts";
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

interface Case extends Facts {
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

const checksPending = (given: Case): string | false => {
  const { counts, total, hasEvidence, missing, isRunning } = given.tally;
  const awaited = missing.length > 0 && (isRunning || isInGrace(given)) && missingChecks(missing);
  if (counts.pending > 0) return `${counts.pending} of ${total} checks pending${awaited ? `. ${awaited}` : ""}`;
  const isEarly = given.pr.ci.isStale || (!hasEvidence && isInGrace(given));
  return awaited || (isEarly && "Waiting for checks to register on the new head");
};

const MERGES = ["clean", "unstable", "has_hooks"];
/** GitHub checks the rules itself when it queues a PR, and no token can get past them there. */
const QUEUES = [...MERGES, "behind", "blocked"];

const blocked = (given: Case): string | false => {
  const { pr } = given;
  // GitHub is waiting for this very job, which only reports.
  if (pr.own?.isReadOnly && pr.mergeState === "blocked" && awaitedOwn(given)) return false;
  if ((pr.queue === "available" ? QUEUES : MERGES).includes(pr.mergeState)) return false;
  const { active } = pr.rules;
  const candidates = active.length > 0 ? `The active rules are: ${active.join(", ")}` : "It shows this token no rules";
  return `GitHub reports the merge as ${pr.mergeState} by branch protection or a ruleset, and does not say which. ${candidates}`;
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
  concern("draft", "act", ({ pr }) => `gh pr ready ${pr.number} --repo ${pr.repo}`),
  concern("conflict", "act", mergeBase),
  concern("missing_permission", "act", () => "gh auth status"),
  { action: "own_check_required", kind: "act", when: ownRequired, command: showRules },
  concern("mergeable_unknown", "wait", waitUntil("mergeable")),
  concern("behind_base", "act", mergeBase),
  concern("checks_failing", "act", mendChecks),
  { action: "checks_pending", kind: "wait", when: checksPending, command: waitCi },
  {
    action: "checks_missing",
    kind: "act",
    when: ({ tally, attention }) =>
      tally.missing.length > 0 && attention.find(({ code }) => code === "checks_missing")?.message,
    command: ({ pr }) => `gh run list --commit ${pr.headOid} --repo ${pr.repo}`,
  },
  concern("changes_requested", "act", ({ ref }) => `jouet pr threads ${ref} --include-reviews`),
  concern("unresolved_threads", "act", ({ ref }) => `jouet pr threads ${ref}`),
  {
    action: "awaiting_approval",
    kind: "wait",
    when: ({ pr }) => pr.review !== undefined && pr.review !== "approved" && "Waiting for an approving review",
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
  concern(
    "queue_ejected",
    "act",
    ({ pr }) => `gh pr merge ${pr.number} --repo ${pr.repo} --match-head-commit ${pr.headOid}`,
  ),
  {
    action: "mergeable_unknown",
    kind: "wait",
    when: ({ pr }) =>
      pr.mergeState === "unknown" && "GitHub has not finished computing the merge state; run again shortly",
    command: waitUntil("mergeable"),
  },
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
    reason: `${checks}, ${pr.review ?? "no review required"}, no unresolved threads`,
    command: `jouet pr land ${ref}${flags}`,
  };
};

/** The one judgement of a PR. It is pure: the same snapshot at the same time gets the same verdict everywhere. */
export const judge = (pr: Snapshot, now: number, filter?: CheckFilter): Judgement => {
  const facts = { pr, now, tally: tallyChecks(pr, filter) };
  const given = { ...facts, attention: attentionOf(facts), ref: prRef(pr) };
  const judged = (next: Verdict): Judgement => ({ tally: given.tally, attention: given.attention, next });
  for (const { action, kind, when, command } of RULES) {
    const reason = when(given);
    if (reason) return judged({ action, kind, reason, command: command?.(given) });
  }
  return judged(ready(given));
};
