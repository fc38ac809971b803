import { stripTags, visibleBlocks, visibleLines } from "./markdown.ts";
import type { Comment } from "./thread.ts";

/** @luau ThreadComment */
export interface ShownComment extends Comment {
  body_truncated?: true | undefined;
  /** The lines that its first suggestion block proposes; empty if it proposes deleting them. */
  suggestion?: string | undefined;
}

const KEPT_LINES = 30;

/** What a reader needs of a comment: its first lines without the decoration, and every suggestion whole. */
export const condense = (body: string): { text: string; truncated: boolean } => {
  const lines = visibleLines(body);
  const kept: string[] = [];
  const later: string[] = [];
  let cut = 0;
  for (const [index, { kind, text }] of lines.entries()) {
    if (index < KEPT_LINES) kept.push(text);
    else if (kind === "suggestion") (cut === 0 ? kept : later).push(text);
    else cut++;
  }
  if (cut > 0) kept.push(`... ${cut} more lines (--full shows all)`);
  return { text: kept.concat(later).join("\n"), truncated: cut > 0 };
};

export const showComment = (comment: Comment, { full }: { full: boolean }): ShownComment => {
  const { text, truncated } = full ? { text: comment.body, truncated: false } : condense(comment.body);
  const suggestion = visibleBlocks(comment.body).find(({ kind }) => kind === "suggestion")?.content;
  return { ...comment, body: text, body_truncated: truncated || undefined, suggestion };
};

/** A fold, a quotation, or the severity labels that review bots put above their point: `_Nitpick_ | _Minor_`. */
const PREAMBLE = /^(?:\[details[:\]]|>|_[^_]+_(?: \| _[^_]+_)*$)/;

const hasWords = (line: string): boolean => /[\p{L}\p{N}]/u.test(stripTags(line));

/** The first line of a comment that says something. */
export const summarize = (body: string): string => {
  const lines = visibleLines(body).map(({ kind, text }) => ({ kind, text: text.trim() }));
  const prose = lines.filter(({ kind, text }) => kind === "prose" && text).map(({ text }) => text);
  const worded = prose.filter(hasWords);
  const suggests = lines.some(({ kind }) => kind === "suggestion");
  const code = lines.find(({ kind, text }) => kind === "code" && text && !/^(```|~~~)/.test(text));
  return (
    worded.find((line) => !PREAMBLE.test(line)) ??
    (suggests ? "(suggested change)" : (worded[0] ?? code?.text ?? prose[0] ?? ""))
  );
};
