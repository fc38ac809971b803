import { chmodSync, chownSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { followLinks } from "../../base/fs/paths.ts";
import type { Bytes } from "./bytes.ts";
import { type Content, readEntry } from "./disk.ts";

export const ignoringErrors = (action: () => void): void => {
  try {
    action();
  } catch {
    // Each caller says why the failure does not matter.
  }
};

export const temporaryBeside = (path: string): string =>
  join(dirname(path), `.jouet-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);

export const writeNew = (path: string, { bytes, access }: Content, { mode = 0o666, flush = false } = {}): void => {
  writeFileSync(path, bytes, { encoding: "latin1", flag: "wx", mode: access ? 0o600 : mode, flush });
  if (!access) return;
  const { uid, gid } = statSync(path);
  // Only root can change a file's owner. If that fails, the edit still goes ahead.
  if (uid !== access.uid || gid !== access.gid) ignoringErrors(() => chownSync(path, access.uid, access.gid));
  chmodSync(path, access.mode);
};

/** Undefined bytes mean that there is no file. */
export interface Rewrite {
  /** What the caller read. */
  before: Bytes | undefined;
  after: Bytes | undefined;
  /** For a new file. One that exists keeps its own. */
  mode?: number | undefined;
}

/** Replaces, creates or removes one of the user's files at a stroke, unless someone has saved it since it was read. */
export const rewriteFile = (path: string, { before, after, mode }: Rewrite): void => {
  const real = followLinks(path);
  const contentNow = (): Content | undefined => {
    const entry = readEntry(real);
    return typeof entry === "string" ? undefined : entry;
  };
  const temporary = temporaryBeside(real);
  try {
    if (after !== undefined) {
      mkdirSync(dirname(real), { recursive: true });
      writeNew(temporary, { bytes: after, access: contentNow()?.access }, { mode, flush: true });
    }
    // The comparison comes after the slow write, so that next to no time passes between it and the rename.
    const now = contentNow()?.bytes;
    if (now === after) return;
    if (now !== before) {
      throw new JouetError("precondition", `${path} changed after it was read, so it was left as it is`, {
        hint: "run the command again",
      });
    }
    if (after === undefined) rmSync(real);
    else renameSync(temporary, real);
  } finally {
    // It is gone once renamed, and may never have been made.
    ignoringErrors(() => rmSync(temporary));
  }
};
