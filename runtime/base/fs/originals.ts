import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { findDirectories } from "../directories.ts";
import type { Env } from "../host.ts";

/**
 * Keeps bytes that would otherwise be lost, under their file's name in a new folder that only the user can read.
 * Nothing ever removes the copy. The answer is its path, or undefined if no disk would take it.
 */
export const keepCopy = (env: Env, file: string, bytes: Buffer): string | undefined => {
  const { state } = findDirectories(env);
  for (const parent of [...(state ? [join(state, "originals")] : []), tmpdir()]) {
    try {
      mkdirSync(parent, { recursive: true, mode: 0o700 });
      const copy = join(mkdtempSync(join(parent, "jouet-")), basename(file));
      writeFileSync(copy, bytes, { mode: 0o600 });
      return copy;
    } catch {
      // Try the next folder, which may be on a disk that has room.
    }
  }
  return undefined;
};
