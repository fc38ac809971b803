import type { Actor } from "../actor.ts";
import { firstPage, type List, type ListPage } from "./pages.ts";

export interface CommentNode {
  /** Text, because IDs have outgrown GraphQL's 32-bit integers. */
  fullDatabaseId: string | null;
  url: string;
  createdAt: string;
  body: string;
  author: Actor;
  /** Only on a review. */
  state?: string;
}

export interface ThreadNode {
  id: string;
  isResolved: boolean;
  isOutdated: boolean;
  path: string | null;
  line: number | null;
  startLine: number | null;
  originalLine: number | null;
  diffSide: string | null;
  startDiffSide: string | null;
  comments: ListPage<CommentNode>;
}

export interface PrNode {
  id: string;
  number: number;
  headRefName: string;
  headRefOid: string;
  baseRefOid: string;
  headRepository: { nameWithOwner: string } | null;
  reviewThreads: ListPage<ThreadNode>;
  reviews?: ListPage<CommentNode> | null;
  comments?: ListPage<CommentNode>;
}

export interface ThreadsAnswer {
  viewer?: { login: string } | null;
  repository: { pullRequest: PrNode | null } | null;
}

const COMMENT = "fullDatabaseId url createdAt body author{__typename login}";

export const THREAD_COMMENTS: List = { on: "PullRequestReviewThread", field: "comments", nodes: COMMENT };
export const REVIEWS: List = { on: "PullRequest", field: "reviews", nodes: `${COMMENT} state` };
export const CONVERSATION: List = { on: "PullRequest", field: "comments", nodes: COMMENT };
export const THREADS: List = {
  on: "PullRequest",
  field: "reviewThreads",
  nodes: `id isResolved isOutdated path line startLine originalLine diffSide startDiffSide ${firstPage(THREAD_COMMENTS)}`,
};

const PR_FIELDS = [
  "id number headRefName headRefOid baseRefOid headRepository{nameWithOwner}",
  firstPage(THREADS),
  firstPage(REVIEWS, "@include(if:$extra)"),
  firstPage(CONVERSATION, "@include(if:$extra)"),
].join(" ");

/** Fixtures match on these variables' names and order. It asks for no checks, so it needs no right to read them. */
export const THREADS_QUERY = `query($o:String!,$r:String!,$n:Int!,$extra:Boolean!){viewer{login} repository(owner:$o,name:$r){pullRequest(number:$n){${PR_FIELDS}}}}`;
