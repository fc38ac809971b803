import { formatAge } from "../../base/text/duration.ts";
import { indent, oneLine, plural } from "../../base/text/words.ts";
import { prRef } from "../api/target.ts";
import type { ShownComment } from "./condense.ts";
import type { Thread } from "./thread.ts";

/** @luau Thread */
export type ShownThread = Omit<Thread, "comments"> & { comments: ShownComment[] };

/** @luau */
export interface ThreadListing {
  repo: string;
  pr: number;
  /** Of all threads, whatever the filters. `outdated` counts unresolved ones only. */
  counts: { unresolved: number; resolved: number; outdated: number };
  since: string | undefined;
  threads: ShownThread[];
}

const placeOf = ({ kind, state, path, line, original_line }: ShownThread): string => {
  if (kind === "review") return state ? `review (${state.replaceAll("_", " ")})` : "review";
  if (!path) return "conversation";
  const shownLine = line ?? original_line;
  return oneLine(shownLine ? `${path}:${shownLine}` : path);
};

const marksOf = ({ resolved, outdated, side }: ShownThread): string => {
  const marks = [resolved && "resolved", outdated && "outdated", side && "old side"].filter(Boolean);
  return marks.length > 0 ? `  (${marks.join(", ")})` : "";
};

const contextLines = ({ context, line = 0, start_line = line }: ShownThread): string[] => {
  if (!context) return [];
  const width = String(context.start + context.lines.length - 1).length;
  return context.lines.map((text, index) => {
    const number = context.start + index;
    const mark = number >= start_line && number <= line ? "*" : " ";
    return `  ${mark} ${String(number).padStart(width)} | ${text}`.trimEnd();
  });
};

const threadText = (thread: ShownThread, now: number): string => {
  const ago = ({ created_at }: ShownComment): string => `${formatAge(now - Date.parse(created_at))} ago`;
  const lines = thread.comments.flatMap((comment, index) => {
    const body = comment.body.trimEnd();
    if (index > 0) return `  > ${comment.author} (${ago(comment)}): ${indent(body, 4).trimStart()}`;
    const heading = `[${thread.id}] ${placeOf(thread)}  ${thread.author}  ${ago(comment)}${marksOf(thread)}`;
    return [heading, ...contextLines(thread), ...(body ? [indent(body, 2)] : [])];
  });
  return lines.join("\n");
};

export const listingText = ({ repo, pr, counts, threads }: ThreadListing, now: number): string => {
  const total = plural(counts.unresolved + counts.resolved, "thread");
  const outdated = counts.outdated > 0 ? ` (${counts.outdated} outdated)` : "";
  const heading = `${prRef({ repo, number: pr })}  ${counts.unresolved} unresolved of ${total}${outdated}`;
  return [heading, ...threads.map((thread) => threadText(thread, now))].join("\n\n");
};
