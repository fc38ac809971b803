import { type Branch, branchIn, branchOf } from "./branch.ts";
import { allValues, type GitConfig, lastValue } from "./config.ts";
import { remoteNames } from "./remotes.ts";
import { type GitHost, tryGit } from "./run-git.ts";

/** For a remote whose default branch the checkout does not know. */
const USUAL_BASES = ["main", "master", "trunk", "develop"];

interface ReflogEntry {
  sha: string;
  message: string;
}

const readReflog = async (host: GitHost, ref: string): Promise<ReflogEntry[]> => {
  const text = await tryGit(host, ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--"]);
  return [...(text ?? "").matchAll(/^(\w+) (.*)$/gm)].map(([, sha = "", message = ""]) => ({ sha, message }));
};

/** Whether the commit was made on the branch, rather than reached by branching, resetting or fast-forwarding. */
const isOwnWork = ({ sha, message }: ReflogEntry): boolean =>
  !/fast-forward$/i.test(message) &&
  (/^(commit|cherry-pick|revert|am)\b|: Merge made by /.test(message) ||
    (/\(finish\): .* onto \w+$/.test(message) && !message.endsWith(sha)));

/** The branch's name under the first `remote.NAME.push` refspec that takes it. */
const nameByRefspec = (config: GitConfig, remote: string, name: string): string | undefined => {
  const qualify = (ref: string): string => (ref.startsWith("refs/") ? ref : `refs/heads/${ref}`);
  const ref = qualify(name);
  for (const refspec of allValues(config, `remote.${remote}.push`)) {
    const [source, destination = source] = refspec.replace(/^\+/, "").split(":");
    if (!source || !destination) continue;
    if (qualify(source) === ref) return branchIn(qualify(destination));
    const [before = "", after] = qualify(source).split("*");
    if (after === undefined || !ref.startsWith(before) || !ref.endsWith(after)) continue;
    return branchIn(qualify(destination).replace("*", () => ref.slice(before.length, ref.length - after.length)));
  }
  return undefined;
};

/**
 * `git push -u origin mine:theirs` and `git switch -c mine origin/theirs` leave the same configuration, though
 * only the first makes the PR of `theirs` ours. The reflogs tell them apart.
 */
const isPushedTo = async (
  host: GitHost,
  config: GitConfig,
  name: string,
  remote: string,
  other: string,
): Promise<boolean> => {
  const onRemote = (branch: string): string => `refs/remotes/${remote}/${branch}`;
  const [remoteHead, namesake, ours, theirs] = await Promise.all([
    tryGit(host, ["symbolic-ref", "--quiet", onRemote("HEAD")]),
    tryGit(host, ["show-ref", "--verify", onRemote(name)]),
    readReflog(host, `refs/heads/${name}`),
    readReflog(host, onRemote(other)),
  ]);
  if (namesake || remoteHead?.trim() === onRemote(other)) return false;

  const pushed = new Set(theirs.filter(({ message }) => message === "update by push").map(({ sha }) => sha));
  if (ours.some((entry) => isOwnWork(entry) && pushed.has(entry.sha))) return true;

  const startedThere = ours.some(({ message }) => /^branch: /.test(message) && message.endsWith(`${remote}/${other}`));
  return !startedThere && ["upstream", "tracking"].includes(lastValue(config, "push.default") ?? "");
};

/** The name that a local branch has on GitHub. When in doubt, its own: finding no PR is safer than the wrong one. */
export const pushedName = async (host: GitHost, config: GitConfig, branch: Branch): Promise<string> => {
  const { name, tracks, pushRemote } = branch;
  const remote = pushRemote ?? tracks?.remote ?? "origin";
  const mapped = nameByRefspec(config, remote, name);
  if (mapped) return USUAL_BASES.includes(mapped) ? name : mapped;

  const tracked = branchIn(tracks?.ref);
  if (!tracked || tracked === name || tracks?.remote !== remote) return name;
  // `gh pr checkout` sets both remotes to a fork's URL, and renames a branch that clashes with one of ours.
  if (!remoteNames(config).includes(remote)) return lastValue(config, `branch.${name}.pushremote`) ? tracked : name;

  const hasOwnLocalBranch = branchOf(config, tracked).tracks?.remote === remote;
  if (USUAL_BASES.includes(tracked) || hasOwnLocalBranch) return name;
  return (await isPushedTo(host, config, name, remote, tracked)) ? tracked : name;
};
