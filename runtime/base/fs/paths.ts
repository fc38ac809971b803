import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { JouetError } from "../errors.ts";
import { isMissing } from "./regular-file.ts";

const LONGEST_PATH = 32_767;

export type Purpose = "read" | "write";

/** An absolute path with its links followed, as far as it exists. */
export const followLinks = (path: string): string => {
  if (path.length > LONGEST_PATH) throw new JouetError("usage", `a path is longer than ${LONGEST_PATH} characters`);
  const missing: string[] = [];
  for (let known = path; ; known = dirname(known)) {
    try {
      return join(realpathSync.native(known), missing.reverse().join(sep));
    } catch (error) {
      if (!isMissing(error) || known === dirname(known)) {
        throw new JouetError("failed", `cannot follow ${path}: ${(error as NodeJS.ErrnoException).code}`);
      }
      missing.push(basename(known));
    }
  }
};

/** Refuses a path that a routine may not reach. `given` is how the routine spelled it. */
export const assertInside = (root: string, path: string, given: string, purpose: Purpose): void => {
  const inner = relative(root, path);
  const parts = inner.toLowerCase().split(sep);
  if (parts[0] === ".." || isAbsolute(inner)) throw new JouetError("precondition", `${given} is outside the work tree`);
  // A checkout keeps its credentials and its hooks in `.git`.
  if (parts.includes(".git"))
    throw new JouetError("precondition", `${given} is git's own, and no file of the work tree`);
  if (purpose === "write" && parts.includes(".jouet")) {
    throw new JouetError("precondition", `${given} is under .jouet, which no routine may change`);
  }
};

/** The real path of a file in the work tree. It is checked before links are followed too, to reveal nothing outside. */
export const realPathInside = (root: string, path: string, given: string, purpose: Purpose): string => {
  assertInside(root, path, given, purpose);
  const real = followLinks(path);
  assertInside(root, real, given, purpose);
  return real;
};

/** `directory` and those above it, closest first. */
export const upFrom = (directory: string): string[] =>
  directory === dirname(directory) ? [directory] : [directory, ...upFrom(dirname(directory))];

/** A path as results give it: from the root with forward slashes, or absolute if it is outside. */
export const fromRoot = (root: string, path: string): string => {
  const parts = relative(root, resolve(root, path)).split(sep);
  return parts[0] === ".." || isAbsolute(parts[0] ?? "") ? resolve(root, path) : parts.join("/");
};
