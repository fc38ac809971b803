import type { RoutineEvent } from "../../../runtime/base/host.ts";
import type { WebhookPayload } from "../../github/webhook-payload.ts";
import { changeDepths, openingDepths, writeDepths } from "../../store/chain-depths.ts";
import type { Query } from "../../store/sql.ts";

/** A chain of runs, each started by the write of the one before, is cut off at this length. */
export const MAX_LOOP_DEPTH = 10;

export const LOOP_REASON = `cut off as a loop: our own writes have started ${MAX_LOOP_DEPTH} runs in a row`;

const CONVERSATION_ROUTES =
  /\/repos\/[^/]+\/[^/]+\/((issues|pulls|commits)\/([^/]+\/)?(comments|reviews|reactions)|check-runs|statuses)\b/;

const keyOf = (repo: string, subject: number | string = ""): string => `${repo.toLowerCase()}#${subject}`;

interface WritingRun {
  repo: string | null;
  pr: number | null;
  chain_depth: number;
  event?: RoutineEvent | undefined;
}

/** Records the depth of a run's write. This is done before it is sent, since its webhook can come before its response. */
export const recordOwnWrite = async (query: Query, url: string, run: WritingRun): Promise<void> => {
  const [, repo = run.repo, named] = url.match(/\/repos\/([^/]+\/[^/?]+)(?:\/(?:issues|pulls)\/(\d+))?/) ?? [];
  if (!repo) return;
  // A comment's edit or a mutation names its subject by an ID that says nothing, and is most likely about the run's own.
  const subject = named ?? run.pr ?? (run.event?.payload as WebhookPayload | undefined)?.issue?.number;
  const openingDepth = (subject && (await openingDepths.get(query, keyOf(repo, subject)))) || 0;
  // A merge has only its PR's depth: each leaves one PR fewer, so a series ends by itself unless we also open the PRs.
  const isMerge = /\/merge(-async)?$/.test(url);
  const depth = isMerge ? openingDepth : Math.max(run.chain_depth, openingDepth);
  if (subject) await writeDepths.set(query, keyOf(repo, subject), depth);
  if (subject && !CONVERSATION_ROUTES.test(url)) await changeDepths.set(query, keyOf(repo, subject), depth);
  if (!named || isMerge) await writeDepths.set(query, keyOf(repo), depth);
};

/** How deep in a chain an event that we sent ourselves is. */
export const depthOf = async (query: Query, repo: string, number: number | undefined): Promise<number> => {
  const cause = (await writeDepths.get(query, keyOf(repo, number))) ?? (await writeDepths.get(query, keyOf(repo)));
  return cause === undefined ? 0 : cause + 1;
};

/** Polling sees that a PR changed and not who did it. It is ours only if we have just made a write that could have. */
export const polledDepthOf = async (query: Query, repo: string, number: number | undefined): Promise<number> =>
  ((await changeDepths.get(query, keyOf(repo, number))) ?? -1) + 1;

export const recordOwnPr = async (query: Query, repo: string, number: number): Promise<void> =>
  openingDepths.set(query, keyOf(repo, number), await depthOf(query, repo, number));
