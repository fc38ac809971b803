import { ACTIONS_APP } from "../../github/api/actor.ts";
import { isActionsBot, TOKENS_THAT_START_WORKFLOWS } from "../../github/api/token-kind.ts";
import { ghPr } from "../../github/pr/judge.ts";
import type { Snapshot } from "../../github/pr/snapshot.ts";
import type { Tally } from "../../github/pr/tally.ts";
import { type Held, held } from "./rule.ts";

// What GITHUB_TOKEN does starts no workflow. A PR that it puts in the merge queue gets no `merge_group` run, and then
// holds up the queue until it times out. Checks from outside Actions are not affected.

/** Something that the queue would wait for, and that only a workflow can give. */
const awaitedFromActions = ({ rules }: Snapshot, { checks }: Tally): string | undefined => {
  const check =
    checks.find(({ required, run, app }) => required && (run || app?.slug === ACTIONS_APP.slug)) ??
    rules.required.find(({ appId }) => appId === ACTIONS_APP.id);
  if (check) return `the required check ${check.name}`;
  return rules.needsWorkflows ? "its required workflows" : undefined;
};

/** Holds a PR that this token would put in a merge queue where it could never pass. */
export const stallHold = (pr: Snapshot, tally: Tally): Held<"queue_would_stall"> | undefined => {
  // With auto-merge on, it is GitHub that queues the PR.
  if (pr.queue !== "available" || pr.autoMerge || !isActionsBot(pr.viewer)) return undefined;
  const awaited = awaitedFromActions(pr, tally);
  if (!awaited) return undefined;
  const reason = `A PR that GITHUB_TOKEN queues starts no merge_group workflow, so the merge queue of ${pr.base} would wait for ${awaited} until it timed out. Use ${TOKENS_THAT_START_WORKFLOWS}`;
  return held("queue_would_stall", reason, `${ghPr("merge", pr)} --match-head-commit ${pr.headOid}`);
};
