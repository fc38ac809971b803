import { JouetError } from "../../base/errors.ts";
import { resolveNumber } from "../api/branch-lookup.ts";
import type { GitHub } from "../api/client.ts";
import type { GitHubHost } from "../api/host.ts";
import * as is from "../api/shape.ts";
import { describeTarget, type PrTarget, splitRepo } from "../api/target.ts";
import { readBotTest } from "./authors.ts";
import { allNodes } from "./pages.ts";
import { read } from "./request.ts";
import { type BotTest, type ReviewThread, type Thread, toRemark, toThread } from "./thread.ts";
import {
  CONVERSATION,
  type DiscussionNode,
  PrEnds,
  REVIEWS,
  THREAD_COMMENTS,
  THREADS,
  THREADS_QUERY,
  ThreadsResponse,
} from "./wire.ts";

/** What was said on a PR. */
export interface Discussion {
  repo: string;
  number: number;
  nodeId: string;
  /** `repo` is absent once the fork is deleted. */
  head: { repo: string | undefined; branch: string; sha: string };
  baseSha: string;
  /** The token's user. */
  viewer: string | undefined;
  threads: ReviewThread[];
  /** Review summaries and conversation comments, oldest first, if they were asked for. */
  remarks: Thread[];
}

const readThreads = async (github: GitHub, pr: DiscussionNode, isBot: BotTest): Promise<ReviewThread[]> => {
  const threads: ReviewThread[] = [];
  for (const node of await allNodes(github, THREADS, pr.id, pr.reviewThreads)) {
    const thread = toThread(node, await allNodes(github, THREAD_COMMENTS, node.id, node.comments), isBot);
    if (thread) threads.push(thread);
  }
  return threads;
};

const readRemarks = async (github: GitHub, pr: DiscussionNode, isBot: BotTest): Promise<Thread[]> => {
  const reviews = await allNodes(github, REVIEWS, pr.id, pr.reviews);
  const comments = await allNodes(github, CONVERSATION, pr.id, pr.comments);
  const startOf = (remark: Thread): number => Date.parse(remark.comments[0].created_at);
  return [
    ...reviews.flatMap((node) => toRemark("review", node, isBot) ?? []),
    ...comments.flatMap((node) => toRemark("comment", node, isBot) ?? []),
  ].sort((a, b) => startOf(a) - startOf(b));
};

/** Reads every page of the PR's threads, and of each thread's comments. */
export const readDiscussion = async (
  host: GitHubHost,
  target: PrTarget,
  { remarks = false } = {},
): Promise<Discussion> => {
  const missing = (): JouetError => new JouetError("not_found", `no PR ${describeTarget(target)}`);
  const isBot = await readBotTest(host.env);
  const number = await resolveNumber(host, target);
  if (number === undefined) throw missing();

  const github = await host.github();
  const { owner, name } = splitRepo(target.repo);
  const answer = await read(github, THREADS_QUERY, { o: owner, r: name, n: number, extra: remarks }, ThreadsResponse);
  const pr = answer.repository?.pullRequest;
  if (!pr) throw missing();
  const ends = (): is.Infer<typeof PrEnds> =>
    is.checked(PrEnds, pr, `the query for the threads of ${describeTarget(target)}`);
  return {
    repo: target.repo,
    number,
    nodeId: pr.id,
    get head() {
      const { headRepository, headRefName, headRefOid } = ends();
      return { repo: headRepository?.nameWithOwner, branch: headRefName, sha: headRefOid };
    },
    get baseSha() {
      return ends().baseRefOid;
    },
    viewer: answer.viewer?.login,
    threads: await readThreads(github, pr, isBot),
    remarks: remarks ? await readRemarks(github, pr, isBot) : [],
  };
};
