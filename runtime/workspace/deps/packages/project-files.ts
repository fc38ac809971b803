import { dirname, join, relative, sep } from "node:path";
import { realPathInside } from "../../../base/fs/paths.ts";
import { readRegularFile } from "../../../base/fs/regular-file.ts";
import type { WorkTree } from "../../../base/host.ts";
import { decodeText } from "../../../base/text/words.ts";

export interface ProjectFile {
  name: string;
  /** Absolute. */
  directory: string;
  /** From the work tree's root. */
  path: string;
  text: string;
}

export const readProjectFile = (root: string, directory: string, name: string): ProjectFile | undefined => {
  const path = relative(root, join(directory, name)).replaceAll(sep, "/");
  const bytes = readRegularFile(realPathInside(root, join(directory, name), path, "read"));
  return bytes && { name, directory, path, text: decodeText(bytes) };
};

/** The current directory and each above it, up to the work tree's root. */
export const directoriesUpward = ({ root, cwd }: WorkTree): string[] =>
  cwd === root || cwd === dirname(cwd) ? [cwd] : [cwd, ...directoriesUpward({ root, cwd: dirname(cwd) })];

/** The files with these names in the current directory and in each above it up to the root, nearest first. */
export function* filesUpward(workTree: WorkTree, names: readonly string[]): Generator<ProjectFile> {
  for (const directory of directoriesUpward(workTree)) {
    for (const name of names) {
      const file = readProjectFile(workTree.root, directory, name);
      if (file) yield file;
    }
  }
}
