import { JouetError } from "../../base/errors.ts";
import { MAX_FILE_BYTES } from "../../base/fs/regular-file.ts";
import { plural } from "../../base/text/words.ts";
import { BYTE_ORDER_MARK, type Bytes, lineNumbers, toBytes } from "./bytes.ts";
import { type ClosestMatch, findClosest, findNearMiss, type NearMiss } from "./closest.ts";
import { occurrences } from "./search.ts";
import type { Count, Hunk, Replacement } from "./spec/operation.ts";

const MAX_LISTED_LINES = 1000;

export interface EditMatch {
  status: "ok" | "no_match" | "too_many_matches" | "too_few_matches" | "anchor_not_found";
  expected: Count;
  found: number;
  lines?: number[] | undefined;
  anchor?: string | undefined;
  message?: string | undefined;
  closest?: ClosestMatch | undefined;
  near_miss?: NearMiss | undefined;
}

/** Old and new text, both with one kind of line end, and where the old is. */
interface Found {
  old: Bytes;
  fresh: Bytes;
  offsets: number[];
}

type LineEnd = "\n" | "\r\n";

/** The kinds of line end that a file has, the usual one first. */
const lineEndsOf = (bytes: Bytes): [LineEnd, ...LineEnd[]] => {
  if (!bytes.includes("\r\n")) return ["\n"];
  let [all, crlf] = [0, 0];
  for (let at = bytes.indexOf("\n"); at >= 0; at = bytes.indexOf("\n", at + 1)) {
    all++;
    if (bytes[at - 1] === "\r") crlf++;
  }
  if (crlf === all) return ["\r\n"];
  return crlf * 2 >= all ? ["\r\n", "\n"] : ["\n", "\r\n"];
};

const withLineEnd = (text: string, end: LineEnd): Bytes => toBytes(end === "\n" ? text : text.replace(/\r?\n/g, end));

const verdict = (found: number, expected: Count): Pick<EditMatch, "status" | "message"> => {
  if (found === 0) return { status: "no_match", message: "the old text was not found" };
  if (expected === "all" || found === expected) return { status: "ok" };
  const message = `the old text was found ${plural(found, "time")}, not ${expected}`;
  return { status: found > expected ? "too_many_matches" : "too_few_matches", message };
};

/** One file's text while edits are applied to it in turn. An edit that fails leaves it as it was. */
export class Draft {
  bytes: Bytes;
  readonly #lineEnds: [LineEnd, ...LineEnd[]];
  readonly #mayExplain: () => boolean;

  /** `mayExplain` is asked before each search for what a failed edit may have meant. */
  constructor(bytes: Bytes, mayExplain: () => boolean) {
    this.bytes = bytes;
    this.#lineEnds = lineEndsOf(bytes);
    this.#mayExplain = mayExplain;
  }

  replace(edit: Replacement): EditMatch {
    const { count, wholeLines } = edit;
    const apply = (): EditMatch => {
      const found = this.#find(edit, (old) => occurrences(this.bytes, old, { atLineStart: wholeLines }));
      return this.#settle(found, count, wholeLines);
    };
    return wholeLines ? this.#asLines([edit], apply) : apply();
  }

  /** Each hunk is sought after the one before it. */
  patch(hunks: Hunk[]): EditMatch[] {
    let cursor = 0;
    const apply = (hunk: Hunk): EditMatch => {
      let from = cursor;
      for (const anchor of hunk.anchors) {
        from = this.#afterAnchor(toBytes(anchor), from);
        if (from < 0)
          return { status: "anchor_not_found", expected: 1, found: 0, anchor, message: `no line \`${anchor}\`` };
      }
      const found = this.#find(hunk, (old) => this.#placesOf(hunk, old, from));
      const match = this.#settle(found, 1, true);
      if (match.status === "ok") cursor = (found.offsets[0] ?? 0) + found.fresh.length;
      return match;
    };
    return this.#asLines(hunks, () => hunks.map(apply));
  }

  /** Runs edits on whole lines: a byte-order mark is no part of the first, and the last has its end. */
  #asLines<T>(edits: { old: string }[], apply: () => T): T {
    const isMarkQuoted = edits.some(({ old }) => old.startsWith("\ufeff"));
    const mark = this.bytes.startsWith(BYTE_ORDER_MARK) && !isMarkQuoted ? BYTE_ORDER_MARK : "";
    const body = this.bytes.slice(mark.length);
    const assumed = body === "" || body.endsWith("\n") ? "" : this.#lineEnds[0];
    this.bytes = body + assumed;
    const result = apply();
    // The last line may now be another, with the other kind of end. A carriage return that ended the file is content.
    const end = this.bytes.endsWith("\r\n") && !(assumed === "\n" && body.endsWith("\r")) ? "\r\n" : "\n";
    this.bytes = mark + (assumed ? this.bytes.slice(0, -end.length) : this.bytes);
    return result;
  }

  /** In a file with both kinds of line end, the rarer is tried when the usual one finds nothing. */
  #find(edit: { old: string; new: string }, search: (old: Bytes) => number[]): Found {
    const attempt = (end: LineEnd): Found => {
      const old = withLineEnd(edit.old, end);
      return { old, fresh: withLineEnd(edit.new, end), offsets: search(old) };
    };
    const [usual, rarer] = this.#lineEnds;
    const first = attempt(usual);
    const second = rarer && first.offsets.length === 0 ? attempt(rarer) : undefined;
    return second?.offsets.length ? second : first;
  }

  #placesOf({ anchors, atEnd }: Hunk, old: Bytes, from: number): number[] {
    if (old === "") return [anchors.length > 0 && !atEnd ? from : this.bytes.length];
    const start = atEnd ? Math.max(from, this.bytes.length - old.length) : from;
    return occurrences(this.bytes, old, { from: start, atLineStart: true });
  }

  /** The offset after the first line that equals the anchor, or failing that equals it when trimmed; else -1. */
  #afterAnchor(anchor: Bytes, from: number): number {
    const trimmed = anchor.trim();
    let loose = -1;
    for (let start = from; start < this.bytes.length; ) {
      const end = this.bytes.indexOf("\n", start) + 1 || this.bytes.length;
      const line = this.bytes.slice(start, end - (this.bytes[end - 2] === "\r" ? 2 : 1));
      if (line === anchor) return end;
      if (loose < 0 && line.trim() === trimmed) loose = end;
      start = end;
    }
    return loose;
  }

  #settle(found: Found, expected: Count, wholeLines: boolean): EditMatch {
    const { old, offsets } = found;
    const lines = offsets.length > 0 ? lineNumbers(this.bytes, offsets.slice(0, MAX_LISTED_LINES)) : undefined;
    const { status, message } = verdict(offsets.length, expected);
    const match = { status, expected, found: offsets.length, lines, message };
    if (status === "ok") this.#splice(found);
    return status === "no_match" && this.#mayExplain() ? { ...match, ...this.#explain(old, wholeLines) } : match;
  }

  #explain(old: Bytes, wholeLines: boolean): Partial<EditMatch> {
    // A hunk can fail though its text is in the file, out of order or away from its anchor. Say where.
    const lines = lineNumbers(this.bytes, occurrences(this.bytes, old, { atLineStart: wholeLines }).slice(0, 1));
    if (lines.length === 0) {
      return { closest: findClosest(this.bytes, old), near_miss: findNearMiss(this.bytes, old, wholeLines) };
    }
    const places = "after the hunk before it, after its anchors, and last if it ends the file";
    return { message: `the old text is at line ${lines[0]}, but a hunk must come ${places}` };
  }

  #splice({ old, fresh, offsets }: Found): void {
    if (this.bytes.length + offsets.length * (fresh.length - old.length) > MAX_FILE_BYTES) {
      throw new JouetError("usage", "an edit would make its file larger than 64 MiB");
    }
    const starts = [0, ...offsets.map((offset) => offset + old.length)];
    this.bytes = starts.map((start, at) => this.bytes.slice(start, offsets[at])).join(fresh);
  }
}
