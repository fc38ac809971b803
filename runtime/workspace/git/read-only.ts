import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { workTreeOf } from "../../base/host.ts";
import { type GitConfig, LIST_CONFIG, lastValue, parseConfig } from "./config.ts";
import { type GitHost, git, tryGit } from "./run-git.ts";

type Override = [key: string, value: string];

/** Overrides git's settings through the environment, where any name is safe and submodules inherit them. */
const withConfig = ({ workTree, env, signal }: GitHost, overrides: Override[]): GitHost => {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables = overrides.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  const count = String(first + overrides.length);
  return { workTree, signal, env: { ...env, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: count } };
};

/** A host whose git runs no hook and no transport. A partial clone would otherwise fetch what it lacks. */
export const readOnly = ({ workTree, env, signal }: GitHost): GitHost =>
  withConfig({ workTree, signal, env: { ...env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" } }, [
    ["core.hooksPath", "/dev/null"],
  ]);

/** Overrides that turn off the repository's content filters. The user's own, such as Git LFS, stay on. */
const filterOverrides = (config: GitConfig): Override[] => {
  const filters = config.filter(({ key }) => key.startsWith("filter."));
  const users = filters.filter(({ scope }) => scope !== "local" && scope !== "worktree");
  return filters.filter((setting) => !users.includes(setting)).map(({ key }) => [key, lastValue(users, key) ?? ""]);
};

const listSubmoduleConfig = async (host: GitHost): Promise<string | undefined> =>
  existsSync(join(workTreeOf(host).root, ".gitmodules"))
    ? tryGit(host, ["submodule", "--quiet", "foreach", "--recursive", "git", ...LIST_CONFIG])
    : undefined;

/** A read-only host for commands that read files, but not those of submodules. */
export const withoutFilters = async (given: GitHost): Promise<{ host: GitHost; config: GitConfig }> => {
  const host = readOnly(given);
  const config = parseConfig(await git(host, LIST_CONFIG));
  return { host: withConfig(host, filterOverrides(config)), config };
};

/** Runs `status` or `diff`. They read the files, which is when git would run a content filter. */
export const compareFiles = async (given: GitHost, command: "status" | "diff", args: string[]): Promise<string> => {
  const host = readOnly(given);
  const [own, submodules] = await Promise.all([
    git(host, LIST_CONFIG),
    listSubmoduleConfig(host),
    // Outside a repository, `git diff` does not fail: it compares any two files.
    command === "diff" && git(host, ["rev-parse", "--git-dir"]),
  ]);
  const overrides = filterOverrides(parseConfig(own + (submodules ?? "")));
  // git must not look inside a nested repository whose filters are unknown.
  const depth = submodules === undefined ? ["--ignore-submodules=dirty"] : [];
  return git(withConfig(host, overrides), [command, ...depth, ...args]);
};

/** Given a path outside the work tree, `git diff` compares plain files, and would show any file on the machine. */
export const refuseOutside = (host: GitHost, words: string[]): void => {
  const { root } = workTreeOf(host);
  for (const word of words) {
    const path = relative(root, resolve(root, word));
    const climbsOut = (candidate: string): boolean => candidate.split(sep)[0] === "..";
    if (isAbsolute(path) || climbsOut(path) || climbsOut(join(word))) {
      throw new JouetError("precondition", `\`${word}\` is outside the work tree`);
    }
  }
};
