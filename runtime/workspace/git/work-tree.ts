import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { WorkTree } from "../../base/host.ts";

/** `.git` is a file in a linked worktree and in a submodule. */
export const holdsGit = (directory: string): boolean => existsSync(join(directory, ".git"));

/** Spawns no git, which would cost more than the rest of `joue --list`. */
export const findWorkTree = (directory: string): WorkTree => {
  const cwd = realpathSync.native(directory);
  for (let root = cwd; ; root = dirname(root)) {
    if (holdsGit(root)) return { root, cwd };
    if (root === dirname(root)) return { root: cwd, cwd };
  }
};

/** The repository's own root, which is above the work tree's when a workflow names a working directory. */
export const repositoryRoot = ({ root }: WorkTree): string | undefined => {
  const top = findWorkTree(root).root;
  return holdsGit(top) ? top : undefined;
};
