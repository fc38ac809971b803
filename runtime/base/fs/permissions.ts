import { statSync } from "node:fs";

const GROUP_OR_OTHERS_WRITE = 0o022;

/** Windows has no such bits: there, Node reports every writable file as writable by all. */
export const isWritableByOthers = (path: string): boolean =>
  process.platform !== "win32" &&
  ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & GROUP_OR_OTHERS_WRITE) !== 0;
