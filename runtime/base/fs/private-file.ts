import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";

/** Replaces a file of ours whole or not at all. Only its owner can read it. */
export const writePrivateFile = async (path: string, content: string | Buffer): Promise<void> => {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, content, { mode: 0o600 });
};

const GROUP_OR_OTHERS_WRITE = 0o022;

/** Windows has no such bits: there, Node reports every writable file as writable by all. */
export const isWritableByOthers = (path: string): boolean =>
  process.platform !== "win32" &&
  ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & GROUP_OR_OTHERS_WRITE) !== 0;
