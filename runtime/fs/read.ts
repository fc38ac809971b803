import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { JouetError } from "../errors.ts";
import { workTreeOf } from "../git/run.ts";
import { type Host, taped } from "../host.ts";
import { isMissing, readRegularFile } from "./regular-file.ts";

const realPath = (path: string): string | undefined => {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new JouetError("failed", `cannot follow ${path}: ${(error as NodeJS.ErrnoException).code}`);
  }
};

const assertInside = (root: string, path: string, given: string): void => {
  const inner = relative(root, path);
  const parts = inner.split(sep);
  if (parts[0] === ".." || isAbsolute(inner)) throw new JouetError("precondition", `${given} is outside the work tree`);
  // A checkout keeps its credentials there.
  if (parts.some((part) => part.toLowerCase() === ".git"))
    throw new JouetError("precondition", `${given} is git's own, and no file of the work tree`);
};

/** `fs.read`: a file's text by its path from the work tree's root, or nothing if there is no such file. */
export const readFile = ({ path }: { path: string }, host: Host): Promise<string | undefined> =>
  taped(host, ["fs", "read", path], async () => {
    const { root } = workTreeOf(host);
    // Checked before and after links are followed, so that the answer tells nothing of what exists outside.
    assertInside(root, resolve(root, path), path);
    const real = realPath(resolve(root, path));
    if (real) assertInside(root, real, path);
    const bytes = real ? readRegularFile(real) : undefined;
    return bytes && new TextDecoder().decode(bytes);
  });
