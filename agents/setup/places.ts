import { basename, dirname, join, resolve } from "node:path";
import { JouetError } from "../../runtime/base/errors.ts";
import type { WorkTree } from "../../runtime/base/host.ts";
import { tryGit } from "../../runtime/workspace/git/run-git.ts";
import { findWorkTree, holdsGit } from "../../runtime/workspace/git/work-tree.ts";

/** Claude Code's settings files, as seen from the current directory. */
export interface SettingsPaths {
  /** Absent for a user with no home. */
  global: string | undefined;
  local: string;
  shared: string;
}

/** A linked worktree reads the personal settings of the checkout that it belongs to. */
const mainCheckout = async (workTree: WorkTree): Promise<string> => {
  const { root } = workTree;
  const host = { workTree, env: process.env, signal: new AbortController().signal };
  const printed = holdsGit(root) && (await tryGit(host, ["rev-parse", "--git-common-dir"]).catch(() => undefined));
  const common = printed && resolve(root, printed.slice(0, -1));
  return common && basename(common) === ".git" ? dirname(common) : root;
};

const homeDirectory = (): string | undefined => process.env.HOME || process.env.USERPROFILE;

const noHome = (): JouetError =>
  new JouetError("precondition", "there is no home directory", { hint: "set HOME or CLAUDE_CONFIG_DIR" });

/** Where Claude Code keeps a user's own MCP servers, those for one project too. */
export const userServersFile = (): string => {
  const directory = process.env.CLAUDE_CONFIG_DIR || homeDirectory();
  if (directory) return resolve(directory, ".claude.json");
  throw noHome();
};

export const findSettingsPaths = async (): Promise<SettingsPaths> => {
  const home = homeDirectory();
  const own = process.env.CLAUDE_CONFIG_DIR || (home && join(home, ".claude"));
  const workTree = findWorkTree(process.cwd());
  return {
    global: own ? resolve(own, "settings.json") : undefined,
    local: join(await mainCheckout(workTree), ".claude/settings.local.json"),
    shared: join(workTree.root, ".claude/settings.json"),
  };
};

export const globalFile = ({ global }: SettingsPaths): string => {
  if (global) return global;
  throw noHome();
};
