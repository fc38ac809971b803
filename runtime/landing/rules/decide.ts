import { once } from "../../base/once.ts";
import type { GitHub } from "../../github/api/client.ts";
import { isOpen } from "../../github/pr/snapshot.ts";
import { type MergeDetails, readDetails } from "../history/details.ts";
import { UpdateCommits } from "../history/update-commit.ts";
import { hasMovedSinceCommand } from "./approval.ts";
import type { MergeFacts, PrHistory } from "./rule.ts";
import { isHistoryRequested, MERGE_RULES, type MergeHold } from "./table.ts";

export type MergeDecision = MergeHold | { kind: "ready"; details: MergeDetails };

/** The first hold among the rules that need no request. It is pure, and a PR that it passes may still be held. */
export const snapshotHold = (facts: MergeFacts): MergeHold | undefined => {
  for (const rule of MERGE_RULES) {
    const hold = rule.reads === "snapshot" && rule.check(facts);
    if (hold) return hold;
  }
  return undefined;
};

/** Says whether a PR may merge, and if not, why. It only reads, and reads the PR's history only once a rule needs it. */
export const decideMerge = async (github: GitHub, facts: MergeFacts): Promise<MergeDecision> => {
  const { pr } = facts;
  // The history of a PR that is held anyway is read only where it may give a more urgent reason.
  const mayBeUrgent =
    (isHistoryRequested(facts) || hasMovedSinceCommand(facts)) && isOpen(pr) && pr.lacking.length === 0;
  const earlyHold = !mayBeUrgent && snapshotHold(facts);
  if (earlyHold) return earlyHold;

  const history = once(async (): Promise<PrHistory> => {
    const details = await readDetails(github, pr);
    return { github, details, updateCommits: new UpdateCommits(github, pr, details.commits) };
  });
  for (const rule of MERGE_RULES) {
    const hold = rule.reads === "snapshot" ? rule.check(facts) : await rule.check(facts, await history());
    if (hold) return hold;
  }
  return { kind: "ready", details: (await history()).details };
};
