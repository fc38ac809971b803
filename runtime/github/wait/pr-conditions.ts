import { plural } from "../../base/text/words.ts";
import type { PollResult } from "../../base/wait/wait.ts";
import { type Judgement, type PrVerdict, READY } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { shortSha } from "../pr/view.ts";
import { countsText } from "./check-report.ts";

export type Until = keyof typeof WHILE_OPEN | "closed" | "any-change";

export interface ObservedPr extends Judgement<PrVerdict> {
  pr: Snapshot;
  hasConfirmedConflict: boolean;
}

export type PrPollResult = PollResult<"met" | "failed"> & { change?: { what: string; text: string } };

export type Aspects = Record<string, string>;

const met = (state: string): PrPollResult => ({ state, result: "met" });
const failed = (state: string): PrPollResult => ({ state, result: "failed" });

/** What `any-change` compares, in the order it reports. */
export const aspectsOf = ({ pr, tally }: ObservedPr): Aspects => ({
  push: shortSha(pr.headOid),
  state: pr.queue === "queued" ? "queued" : pr.state,
  checks: countsText(tally.counts),
  review: pr.review ?? "none",
  threads: `${pr.unresolvedThreads} unresolved`,
  mergeable: `${pr.mergeable} (${pr.mergeState})`,
});

const anyChange = (now: ObservedPr, before: Aspects): PrPollResult => {
  const [what, value] = Object.entries(aspectsOf(now)).find(([name, value]) => before[name] !== value) ?? [];
  if (!what) return { state: "no change" };
  const text = `${what}: ${before[what]} -> ${value}`;
  return { ...met(text), change: { what, text } };
};

const mergeable = ({ pr, hasConfirmedConflict }: ObservedPr): PrPollResult => {
  if (hasConfirmedConflict) return failed("conflicting");
  return pr.mergeable === "mergeable" && pr.mergeState !== "unknown" ? met("mergeable") : { state: pr.mergeable };
};

const merged = ({ next }: ObservedPr): PrPollResult =>
  next.action === "queue_ejected" ? failed("removed from the merge queue") : { state: next.action };

const approved = ({ pr: { review } }: ObservedPr): PrPollResult => {
  if (review === "changes_requested") return failed("changes requested");
  return review === "approved" ? met("approved") : { state: "not approved yet" };
};

/** No wait mends these, so they end a wait for `ready`. */
const NEEDS_ACTION = [
  "conflict",
  "missing_permission",
  "checks_failing",
  "checks_missing",
  "changes_requested",
  "unresolved_threads",
  "queue_ejected",
];

const ready = ({ attention, next, hasConfirmedConflict }: ObservedPr): PrPollResult => {
  const codes = attention
    .map(({ code }) => code)
    .filter((code) => NEEDS_ACTION.includes(code) && (code !== "conflict" || hasConfirmedConflict));
  if (codes.length > 0) return failed(codes.join(", "));
  return [READY, "auto_merge", "queued"].includes(next.action) ? met("ready") : { state: next.reason };
};

const WHILE_OPEN = {
  mergeable,
  merged,
  approved,
  ready,
  "checks-registered": ({ tally: { total } }: ObservedPr): PrPollResult =>
    total > 0 ? met(plural(total, "check")) : { state: "no checks yet" },
};

export const testCondition = (until: Until, now: ObservedPr, first: Aspects): PrPollResult => {
  const { state } = now.pr;
  if (until === "any-change") return anyChange(now, first);
  if (state === "merged") return met("merged");
  if (until === "closed") return state === "closed" ? met("closed") : { state };
  return state === "closed" ? failed("closed without merging") : WHILE_OPEN[until](now);
};
