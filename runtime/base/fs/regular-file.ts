import { readFileSync, statSync } from "node:fs";
import { JouetError, messageOf } from "../errors.ts";

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

export const isMissing = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes((error as NodeJS.ErrnoException).code ?? "");

/** A regular file's bytes. A device or a pipe is refused, as reading it might never end. */
export const readRegularFile = (path: string): Buffer | undefined => {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is larger than 64 MiB");
    return readFileSync(path);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new JouetError("usage", `cannot read ${path}: ${messageOf(error)}`);
  }
};
