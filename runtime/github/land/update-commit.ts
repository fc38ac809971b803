import { hasWriteAccess } from "../access.ts";
import { GHOST, isBot } from "../actor.ts";
import type { GitHub } from "../client.ts";
import { readPushes } from "../pr/pushes.ts";
import { isFromFork, type Snapshot } from "../pr/snapshot.ts";
import { nodesOf } from "../pr/wire.ts";
import { type Details, isMadeBy, type PrCommit } from "./details.ts";

// An update is a commit that merges the base into a PR, as `--update` does. It adds nothing that needs approval.
// It is recognised from GitHub's record alone, so a later run, with another token, knows it too.

/** By GitHub's record of pushes, or else its signature. An Enterprise Server need not sign. */
const makerOf = async (github: GitHub, pr: Snapshot, commit: PrCommit): Promise<string> => {
  const pushes = pr.headRepo ? await readPushes(github, pr.headRepo, pr.head) : undefined;
  const author = commit.author?.user?.login ?? GHOST;
  return pushes?.find(({ after }) => after === commit.oid)?.by ?? (isMadeBy(author, commit) ? author : GHOST);
};

const recognise = async (github: GitHub, pr: Snapshot, commit: PrCommit): Promise<boolean> => {
  const [head, base] = nodesOf(commit.parents).map(({ oid }) => oid);
  if (!head || !base || commit.parents.totalCount !== 2) return false;
  const maker = await makerOf(github, pr, commit);
  if (!isBot(maker) && !(await hasWriteAccess(github, pr.repo, maker))) return false;
  // In a fork a bot's name proves nothing: the fork's own workflows push, and are signed, as github-actions[bot].
  const isTrusted = !(isBot(maker) && isFromFork(pr));
  const { compareChange } = await import("./same-change.ts");
  const merge = { repo: pr.repo, base: pr.base, oid: commit.oid };
  const likeness = await compareChange(github, { ...merge, parents: [head, base] }, !isTrusted);
  return likeness === "same" || (likeness === "unknown" && isTrusted && isMadeBy(maker, commit));
};

/** The head that this commit updates, if it is an update. */
export const headUpdatedBy = async (
  github: GitHub,
  pr: Snapshot,
  commit: PrCommit | undefined,
): Promise<string | undefined> => {
  if (!commit) return undefined;
  const known = github.remembered(`updates of ${pr.repo}#${pr.number} into ${pr.base}`, () => new Set<string>());
  if (!known.has(commit.oid) && !(await recognise(github, pr, commit))) return undefined;
  known.add(commit.oid);
  return nodesOf(commit.parents)[0]?.oid;
};

/** The PR's commits without its updates. */
export const withoutUpdates = async (github: GitHub, pr: Snapshot, details: Details): Promise<Details> => {
  const commits: PrCommit[] = [];
  for (const commit of details.commits) if (!(await headUpdatedBy(github, pr, commit))) commits.push(commit);
  return { ...details, commits };
};

/** Whether nothing but updates lies between the commit that starts with `sha` and the head. */
export const isUpdateOf = async (github: GitHub, pr: Snapshot, { commits }: Details, sha: string): Promise<boolean> => {
  let oid: string | undefined = pr.headOid;
  while (oid && !oid.startsWith(sha)) {
    const child: string = oid;
    oid = await headUpdatedBy(
      github,
      pr,
      commits.find((commit) => commit.oid === child),
    );
  }
  return oid !== undefined;
};
