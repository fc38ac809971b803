import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import { fromRoot } from "../../../base/fs/paths.ts";
import { isMissing } from "../../../base/fs/regular-file.ts";
import type { WorkTree } from "../../../base/host.ts";
import { workTreeOf } from "../../../base/host.ts";
import { compareFiles } from "../../git/read-only.ts";
import { type GitHost, splitNames } from "../../git/run-git.ts";
import { repositoryRoot } from "../../git/work-tree.ts";

const namedFile = ({ root, cwd }: WorkTree, name: string): string => {
  const inside = (path: string): string => {
    const file = fromRoot(root, path);
    if (isAbsolute(file) || /(^|\/)\.git(\/|$)/i.test(file)) {
      throw new JouetError("usage", `${name} is outside the work tree`);
    }
    return file;
  };
  try {
    const real = realpathSync.native(resolve(cwd, name));
    const file = inside(real);
    if (statSync(real).isFile()) return file;
  } catch (error) {
    if (!isMissing(error)) throw error;
    // A path outside the work tree gets the same error whether or not it exists.
    inside(resolve(cwd, name));
    throw new JouetError("not_found", `${name} does not exist`);
  }
  throw new JouetError("usage", `${name} is not a file`, { hint: "name the files in it, or use --changed" });
};

export const regularFiles = (root: string, files: Iterable<string>): string[] =>
  [...new Set(files)].sort().filter((file) => {
    try {
      return lstatSync(join(root, file)).isFile();
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  });

/** What a command is about, from the work tree's root. */
export interface SelectedFiles {
  files: string[];
  deleted: string[];
}

/** Sorts changed paths into the regular files and those that are gone. */
export const selectedAmong = (root: string, paths: string[]): SelectedFiles => ({
  files: regularFiles(root, paths),
  deleted: [...new Set(paths)].filter((path) => !existsSync(join(root, path))),
});

/** The files that differ from the index or from HEAD, and the untracked ones that git does not ignore. */
const changedFiles = async (host: GitHost): Promise<SelectedFiles> => {
  const workTree = workTreeOf(host);
  const top = repositoryRoot(workTree);
  if (!top) {
    throw new JouetError("precondition", `${workTree.root} is in no git repository, so no file counts as changed`, {
      hint: "name the files",
    });
  }
  const status = await compareFiles(host, "status", ["--porcelain", "-z", "--no-renames", "-uall", "--", "."]);
  const files = splitNames(status).map((record) => fromRoot(workTree.root, join(top, record.slice("XY ".length))));
  return selectedAmong(workTree.root, files);
};

export interface FileSelection {
  files: string[];
  changed: boolean;
}

export const selectFiles = async (host: GitHost, { files, changed }: FileSelection): Promise<SelectedFiles> => {
  const workTree = workTreeOf(host);
  if (files.length === 0) return changedFiles(host);
  if (changed) throw new JouetError("usage", "name files or give --changed, not both");
  return { files: [...new Set(files.map((name) => namedFile(workTree, name)))], deleted: [] };
};

/** The sorted names in a directory; none if it cannot be listed. */
export const namesIn = (directory: string): string[] => {
  try {
    return readdirSync(directory).sort();
  } catch {
    return [];
  }
};
