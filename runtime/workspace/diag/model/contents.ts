import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { MAX_FILE_BYTES, readRegularFile } from "../../../base/fs/regular-file.ts";

export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

export interface FileContent {
  /** Absent for a file too large to hold. */
  bytes: Buffer | undefined;
  hash: string;
}

export type FileContents = Map<string, FileContent>;

/** The regular files among these, as they are now. */
export const readContents = (root: string, files: string[]): FileContents => {
  const contents: FileContents = new Map();
  for (const file of files) {
    const stats = statSync(join(root, file), { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const bytes = stats.size > MAX_FILE_BYTES ? undefined : readRegularFile(join(root, file));
    contents.set(file, { bytes, hash: sha256(bytes ?? `${stats.size} ${stats.mtimeMs}`) });
  }
  return contents;
};

/** The files that are no longer as `contents` has them. */
export const changedFrom = (root: string, contents: FileContents): string[] =>
  [...contents].flatMap(([file, { hash }]) => (readContents(root, [file]).get(file)?.hash === hash ? [] : file));
