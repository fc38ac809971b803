import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { JouetError, messageOf, toJouetError } from "../../base/errors.ts";
import { keepCopy } from "../../base/fs/originals.ts";
import { followLinks } from "../../base/fs/paths.ts";
import type { Env } from "../../base/host.ts";
import { oneLine } from "../../base/text/words.ts";
import { type Content, isSame, type PathState, readEntry } from "./disk.ts";
import type { FileChange } from "./plan.ts";
import { ignoringErrors, temporaryBeside, writeNew } from "./rewrite.ts";

/** A change that is on the disk. */
export interface WrittenChange extends FileChange {
  /** What the edit, or its formatter, left at the path. */
  ours: PathState;
}

/** A file that was not put back. */
export interface LeftFile {
  path: string;
  reason: string;
  /** A copy of what it held before the edit. Absent if there was no such file, or no room for a copy. */
  original?: string | undefined;
}

/** A file that was put back after a formatter had changed it. */
export interface FormattedCopy {
  path: string;
  copy: string;
}

/** What the user must be told of an undo. Both are absent when it was a plain one. */
export interface UndoReport {
  left?: LeftFile[] | undefined;
  formatted_copies?: FormattedCopy[] | undefined;
}

const bytesOf = (entry: PathState): string | undefined => (typeof entry === "string" ? undefined : entry.bytes);

const copyOf = (env: Env, real: string, entry: PathState): string | undefined =>
  typeof entry === "string" ? undefined : keepCopy(env, real, Buffer.from(entry.bytes, "latin1"));

const whatHappened = (ours: PathState, now: PathState): string => {
  if (now === "missing") return "it was removed after the edit wrote it";
  return ours === "missing" ? "it was made again after the edit removed it" : "it changed after the edit wrote it";
};

/** Where only the mode is someone else's doing, the old text goes back under that mode. */
const contentToRestore = ({ before, ours }: WrittenChange, now: PathState): PathState => {
  if (isSame(now, ours)) return before;
  if (typeof now === "string" || typeof before === "string" || now.bytes !== bytesOf(ours)) {
    throw new Error(whatHappened(ours, now));
  }
  return { bytes: before.bytes, access: now.access };
};

const putBack = (real: string, content: Content, seen: PathState): void => {
  // A check may have removed the directory.
  mkdirSync(dirname(real), { recursive: true });
  const temporary = temporaryBeside(real);
  try {
    writeNew(temporary, content);
    // Writing took time, in which someone may have saved the file.
    const now = readEntry(real);
    if (!isSame(now, seen)) throw new Error(whatHappened(seen, now));
    renameSync(temporary, real);
  } catch (error) {
    // It may never have been made.
    ignoringErrors(() => rmSync(temporary));
    throw error;
  }
};

/** Throws the reason if the file must be left. */
const restore = (written: WrittenChange): void => {
  const { real, before } = written;
  if (followLinks(dirname(real)) !== dirname(real)) throw new Error("its directory has become a link");
  const now = readEntry(real);
  if (now !== "other" && bytesOf(now) === bytesOf(before) && !isSame(now, written.ours)) return;
  const content = contentToRestore(written, now);
  if (typeof content === "string") rmSync(real, { force: true });
  else putBack(real, content, now);
};

/** Puts back each file that is still as the edit left it, the last first. Any other stays, and its original is kept. */
export const undoChanges = (env: Env, changes: WrittenChange[]): UndoReport => {
  const left: LeftFile[] = [];
  const copies: FormattedCopy[] = [];
  for (const written of changes.toReversed()) {
    const { real, path, before, after, ours } = written;
    try {
      // A formatter's changes look the same as a person's save while it ran, so a copy of them is kept.
      const isFormatted = bytesOf(ours) !== bytesOf(after);
      const copy = isFormatted ? copyOf(env, real, ours) : undefined;
      if (isFormatted && !copy) throw new Error("its formatted text could not be kept");
      restore(written);
      if (copy) copies.unshift({ path, copy });
    } catch (error) {
      left.unshift({ path, reason: messageOf(error), original: copyOf(env, real, before) });
    }
  }
  return { ...(left.length > 0 && { left }), ...(copies.length > 0 && { formatted_copies: copies }) };
};

export const undoLines = ({ left = [], formatted_copies = [] }: UndoReport): string[] =>
  [
    ...formatted_copies.map(({ path, copy }) => `the formatted text of ${path} is in ${copy}`),
    ...left.map(
      ({ path, reason, original }) =>
        `${path} was not put back: ${reason}${original ? `; its text from before the edit is in ${original}` : ""}`,
    ),
  ].map(oneLine);

/** The error that ended an edit, with what its undo has to tell. */
export const withUndoReport = (thrown: unknown, report: UndoReport): unknown => {
  const lines = undoLines(report);
  if (lines.length === 0) return thrown;
  const { code, message, hint, details } = toJouetError(thrown);
  return new JouetError(code, [message, ...lines].join("\n"), {
    hint,
    details: { ...details, ...report },
    fatal: true,
  });
};
