import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { type Bytes, splitLines, toText } from "./bytes.ts";

const CONTEXT_LINES = 3;
/** Aligning takes time in proportion to the lines times the differences, so both that and the differences are bounded. */
const MAX_DIFFERENCES = 1000;
const MAX_STEPS = 50_000_000;

const countAbsent = (lines: Bytes[], others: Bytes[]): number => {
  const known = new Set(others);
  return lines.reduce((count, line) => count + (known.has(line) ? 0 : 1), 0);
};

const align = (before: Bytes, after: Bytes, maxEditLength: number): StructuredPatchHunk[] | undefined =>
  structuredPatch("", "", before, after, undefined, undefined, { context: CONTEXT_LINES, maxEditLength })?.hunks;

/** Past the bound, one hunk replaces every line. */
const hunksOf = (before: Bytes, after: Bytes): StructuredPatchHunk[] => {
  const [old, fresh] = [splitLines(before), splitLines(after)];
  // The library sets aside the lines that only one side has before it aligns, so any number of those is free.
  const free = countAbsent(old, fresh) + countAbsent(fresh, old);
  const hunks = align(before, after, free + Math.min(MAX_DIFFERENCES, MAX_STEPS / (old.length + fresh.length)));
  if (hunks) return hunks;
  const lines = [align(before, "", Infinity), align("", after, Infinity)].flatMap((side) => side?.[0]?.lines ?? []);
  return [{ oldStart: 1, oldLines: old.length, newStart: 1, newLines: fresh.length, lines }];
};

/** Both sides, without the lines that they start and end with in common. */
const changedParts = (before: Bytes, after: Bytes): [Bytes, Bytes] => {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  for (let at = 0; at < shortest && before[at] === after[at]; at++) if (before[at] === "\n") head = at + 1;
  for (let back = 1; back <= shortest - head && before[before.length - back] === after[after.length - back]; back++) {
    if (before[before.length - back] === "\n") tail = back - 1;
  }
  return [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
};

export const countChanges = (before: Bytes, after: Bytes): { added: number; removed: number } => {
  const lines = hunksOf(...changedParts(before, after)).flatMap((hunk) => hunk.lines);
  const marked = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
  return { added: marked("+"), removed: marked("-") };
};

export interface DiffSide {
  name: string;
  bytes: Bytes;
}

export const unifiedDiff = (before: DiffSide, after: DiffSide): string => {
  const names = { oldFileName: before.name, newFileName: after.name, oldHeader: undefined, newHeader: undefined };
  return toText(formatPatch({ ...names, hunks: hunksOf(before.bytes, after.bytes) }, FILE_HEADERS_ONLY));
};
