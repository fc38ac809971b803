import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";

/** Replaces a file of ours whole or not at all. Only its owner can read it. */
export const writePrivateFile = async (path: string, content: string | Buffer): Promise<void> => {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, content, { mode: 0o600 });
};
