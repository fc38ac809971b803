import { Actor } from "../api/actor.ts";
import { connectionOf } from "../api/connection.ts";
import * as is from "../api/shape.ts";
import { firstPage, type PagedList } from "./pages.ts";

const CommentNode = is.object({
  /** Text, because IDs have outgrown GraphQL's 32-bit integers. */
  fullDatabaseId: is.nullish(is.string),
  url: is.string,
  createdAt: is.time,
  body: is.string,
  author: is.optional(Actor),
  /** Only on a review. */
  state: is.optional(is.string),
});
export type CommentNode = is.Infer<typeof CommentNode>;

const ThreadNode = is.object({
  id: is.string,
  isResolved: is.boolean,
  isOutdated: is.optional(is.boolean),
  path: is.nullish(is.string),
  line: is.nullish(is.number),
  startLine: is.nullish(is.number),
  originalLine: is.nullish(is.number),
  diffSide: is.nullish(is.string),
  startDiffSide: is.nullish(is.string),
  comments: connectionOf(CommentNode),
});
export type ThreadNode = is.Infer<typeof ThreadNode>;

const DiscussionNode = is.object({
  id: is.string,
  reviewThreads: connectionOf(ThreadNode),
  reviews: is.nullish(connectionOf(CommentNode)),
  comments: is.optional(connectionOf(CommentNode)),
});
export type DiscussionNode = is.Infer<typeof DiscussionNode>;

/** More of a PR's node. Few runs need these, and a recorded answer may lack them. */
export const PrEnds = is.object({
  headRefName: is.string,
  headRefOid: is.string,
  baseRefOid: is.string,
  headRepository: is.nullish(is.object({ nameWithOwner: is.string })),
});

export const ThreadsResponse = is.object({
  viewer: is.nullish(is.object({ login: is.string })),
  repository: is.nullable(is.object({ pullRequest: is.nullable(DiscussionNode) })),
});

const COMMENT = "fullDatabaseId url createdAt body author{__typename login}";

export const THREAD_COMMENTS: PagedList<CommentNode> = {
  on: "PullRequestReviewThread",
  field: "comments",
  nodes: COMMENT,
  shape: CommentNode,
};
export const REVIEWS: PagedList<CommentNode> = {
  on: "PullRequest",
  field: "reviews",
  nodes: `${COMMENT} state`,
  shape: CommentNode,
};
export const CONVERSATION: PagedList<CommentNode> = {
  on: "PullRequest",
  field: "comments",
  nodes: COMMENT,
  shape: CommentNode,
};
export const THREADS: PagedList<ThreadNode> = {
  on: "PullRequest",
  field: "reviewThreads",
  nodes: `id isResolved isOutdated path line startLine originalLine diffSide startDiffSide ${firstPage(THREAD_COMMENTS)}`,
  shape: ThreadNode,
};

const PR_FIELDS = [
  "id number headRefName headRefOid baseRefOid headRepository{nameWithOwner}",
  firstPage(THREADS),
  firstPage(REVIEWS, "@include(if:$extra)"),
  firstPage(CONVERSATION, "@include(if:$extra)"),
].join(" ");

/** Fixtures match on these variables' names and order. It asks for no checks, so it needs no right to read them. */
export const THREADS_QUERY = `query($o:String!,$r:String!,$n:Int!,$extra:Boolean!){viewer{login} repository(owner:$o,name:$r){pullRequest(number:$n){${PR_FIELDS}}}}`;
