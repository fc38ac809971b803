import { once } from "../../base/once.ts";
import { hasWriteAccess } from "../../github/api/access.ts";
import { GHOST, isBot } from "../../github/api/actor.ts";
import type { GitHub } from "../../github/api/client.ts";
import * as is from "../../github/api/shape.ts";
import { splitRepo } from "../../github/api/target.ts";
import { type Push, readPushes } from "../../github/pr/pushes.ts";
import { isFromFork, type Snapshot } from "../../github/pr/snapshot.ts";
import { nodesOf } from "../../github/pr/wire.ts";
import { COMMIT_FIELDS, isMadeBy, PrCommit } from "./details.ts";

const QUERY = `query($o:String!,$r:String!,$s:String!){repository(owner:$o,name:$r){object(expression:$s){... on Commit{${COMMIT_FIELDS}}}}}`;
const CommitResponse = is.object({ repository: is.nullable(is.object({ object: is.nullable(PrCommit) })) });

/**
 * The test for a PR's updates: the commits that merge the base into it, as `--update` does, and add nothing of their own.
 * It goes by GitHub's record alone, so a later run, with another token, knows them too.
 */
export class UpdateCommits {
  readonly #github: GitHub;
  readonly #pr: Snapshot;
  readonly #listed: PrCommit[];
  readonly #pushes: () => Promise<Push[] | undefined>;

  /** `listed` are the commits that have been read already. */
  constructor(github: GitHub, pr: Snapshot, listed: PrCommit[] = []) {
    this.#github = github;
    this.#pr = pr;
    this.#listed = listed;
    this.#pushes = once(async () => (pr.headRepo ? readPushes(github, pr.headRepo, pr.head) : undefined));
  }

  /** The head that this commit updates, if it is an update. */
  async headBefore(oid: string): Promise<string | undefined> {
    const { id, base } = this.#pr;
    const known = this.#github.remembered(`updates of ${id} into ${base}`, () => new Map<string, string>());
    const before = known.get(oid) ?? (await this.#recognise(oid));
    if (before) known.set(oid, before);
    return before;
  }

  /** The listed commits that are no updates. */
  async withoutUpdates(): Promise<PrCommit[]> {
    const commits: PrCommit[] = [];
    for (const commit of this.#listed) if (!(await this.headBefore(commit.oid))) commits.push(commit);
    return commits;
  }

  /** Whether nothing but updates lies between the commit that starts with `sha` and the head. */
  async leadFrom(sha: string): Promise<boolean> {
    let oid: string | undefined = this.#pr.headOid;
    while (oid && !oid.startsWith(sha)) oid = await this.headBefore(oid);
    return oid !== undefined;
  }

  /** Reads a commit that is not listed. A force push takes one off the PR's list, and a new one may not be on it yet. */
  async #read(oid: string): Promise<PrCommit | null | undefined> {
    const { owner, name } = splitRepo(this.#pr.repo);
    return (await this.#github.query(QUERY, { o: owner, r: name, s: oid }, CommitResponse)).repository?.object;
  }

  /** Who made a commit, by GitHub's record of pushes or else its signature. An Enterprise Server need not sign. */
  async #makerOf(commit: PrCommit): Promise<string> {
    const author = commit.author?.user?.login ?? GHOST;
    const push = (await this.#pushes())?.find(({ after }) => after === commit.oid);
    return push?.by ?? (isMadeBy(author, commit) ? author : GHOST);
  }

  async #recognise(oid: string): Promise<string | undefined> {
    const pr = this.#pr;
    const commit = this.#listed.find((each) => each.oid === oid) ?? (await this.#read(oid));
    const [head, base] = nodesOf(commit?.parents).map((parent) => parent.oid);
    if (!head || !base || commit?.parents.totalCount !== 2) return undefined;
    const maker = await this.#makerOf(commit);
    if (!isBot(maker) && !(await hasWriteAccess(this.#github, pr.repo, maker))) return undefined;
    // In a fork a bot's name proves nothing: the fork's own workflows push, and are signed, as github-actions[bot].
    const isTrusted = !(isBot(maker) && isFromFork(pr));
    const { compareChange } = await import("./same-change.ts");
    const merge = { repo: pr.repo, base: pr.base, oid };
    const likeness = await compareChange(this.#github, { ...merge, parents: [head, base] }, !isTrusted);
    return likeness === "same" || (likeness === "unknown" && isTrusted && isMadeBy(maker, commit)) ? head : undefined;
  }
}
