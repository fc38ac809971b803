import { loginOf } from "../api/actor.ts";
import type { CommentNode, ThreadNode } from "./wire.ts";

export interface Comment {
  id: number;
  author: string;
  created_at: string;
  body: string;
}

/** The keys are those of the JSON documents, in their order. */
export interface Thread {
  /** The ID of its first comment. */
  id: number;
  node_id?: string;
  kind: "thread" | "review" | "comment";
  path?: string | undefined;
  line?: number | undefined;
  start_line?: number | undefined;
  original_line?: number | undefined;
  side?: "left" | undefined;
  outdated?: true | undefined;
  resolved?: true | undefined;
  author: string;
  is_bot?: true | undefined;
  state?: string | undefined;
  url: string;
  comments: [Comment, ...Comment[]];
  context?: { start: number; lines: string[] } | undefined;
}

/** A thread proper: one that can be replied to and resolved. */
export interface ReviewThread extends Thread {
  kind: "thread";
  node_id: string;
}

export type BotTest = (login: string) => boolean;

export const toComment = (node: CommentNode): Comment | undefined => {
  const id = Number(node.fullDatabaseId ?? node.url.match(/#\D*(\d+)$/)?.[1]);
  if (!Number.isSafeInteger(id) || id <= 0) return undefined;
  return { id, author: loginOf(node.author), created_at: node.createdAt, body: node.body };
};

/** A range that starts on the other side of the diff counts its first line in another file. */
const startLineOf = ({ line, startLine, diffSide, startDiffSide }: ThreadNode): number | undefined =>
  line && startLine && startLine < line && (startDiffSide ?? diffSide) === diffSide ? startLine : undefined;

export const toThread = (node: ThreadNode, nodes: CommentNode[], isBot: BotTest): ReviewThread | undefined => {
  const [opening] = nodes;
  const first = opening && toComment(opening);
  if (!first) return undefined;
  return {
    id: first.id,
    node_id: node.id,
    kind: "thread",
    path: node.path || undefined,
    line: node.line || undefined,
    start_line: startLineOf(node),
    original_line: node.originalLine || undefined,
    side: node.diffSide === "LEFT" ? "left" : undefined,
    outdated: node.isOutdated || undefined,
    resolved: node.isResolved || undefined,
    author: first.author,
    is_bot: isBot(first.author) || undefined,
    url: opening.url,
    comments: [first, ...nodes.slice(1).flatMap((reply) => toComment(reply) ?? [])],
  };
};

/** A review's summary or a conversation comment, as a thread of one comment. */
export const toRemark = (kind: "review" | "comment", node: CommentNode, isBot: BotTest): Thread | undefined => {
  const comment = toComment(node);
  if (!comment?.body.trim()) return undefined;
  return {
    id: comment.id,
    kind,
    author: comment.author,
    is_bot: isBot(comment.author) || undefined,
    state: node.state?.toLowerCase(),
    url: node.url,
    comments: [comment],
  };
};
