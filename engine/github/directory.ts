import { Cache } from "../../runtime/base/cache.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { connectionOf } from "../../runtime/github/api/connection.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { splitRepo } from "../../runtime/github/api/target.ts";
import { nextCursor, nodesOf } from "../../runtime/github/pr/wire.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { GitHubAccess } from "./access.ts";
import type { Repo } from "./repo.ts";

const RestRepo = is.object({ id: is.number, full_name: is.string, archived: is.optional(is.boolean) });
const InstalledRepos = is.object({ repositories: is.array(RestRepo) });

const OWNED = `query($o:String!,$c:String){repositoryOwner(login:$o){
  repositories(first:100,after:$c,isArchived:false,ownerAffiliations:[OWNER]){pageInfo{hasNextPage endCursor} nodes{databaseId nameWithOwner}}
}}`;

const OwnedRepo = is.object({ databaseId: is.number, nameWithOwner: is.string });
const Owned = is.object({ repositoryOwner: is.nullable(is.object({ repositories: connectionOf(OwnedRepo) })) });

/** Looks repositories up on GitHub, by name or by where the App is installed, and caches them for a while. */
export class RepoDirectory {
  readonly clock: Clock;
  readonly #access: GitHubAccess;
  readonly #lists: Cache<Repo[]>;

  constructor(access: GitHubAccess) {
    this.clock = access.clock;
    this.#access = access;
    this.#lists = new Cache(5 * MINUTE_MS, access.clock);
  }

  forget(): void {
    this.#lists.forget();
    this.#access.app?.forget();
  }

  /** The owners who have installed the App, among those that the operator serves. */
  async servedOwners(): Promise<string[]> {
    // The sweep drops the repositories that are missing from an owner's list, so those lists must be fresh.
    this.#lists.forget("installed ");
    const owners = ((await this.#access.app?.installations()) ?? []).flatMap(({ account }) => account?.login ?? []);
    const served: string[] = [];
    for (const owner of owners) if (await this.#access.serves(owner)) served.push(owner);
    return served;
  }

  /**
   * A webhook's repository, with the installation that it has now. The repository's own webhook names none,
   * and a late delivery may name one that is gone. Undefined if the App has been removed from it.
   */
  async confirm(repo: Repo): Promise<Repo | undefined> {
    const { app } = this.#access;
    if (!app || (repo.installation && (await app.installation(repo.installation)))) return repo;
    const installed = (await this.installedFor(splitRepo(repo.name).owner)).find(({ id }) => id === repo.id);
    return installed ?? (repo.installation ? undefined : repo);
  }

  async locate(name: string): Promise<Repo> {
    const installed = (await this.installedFor(splitRepo(name).owner)).find((repo) => sameName(repo.name, name));
    const [repo] = installed
      ? [installed]
      : await this.#lists.get(`named ${name.toLowerCase()}`, () => this.#named(name));
    if (repo) return repo;
    throw new JouetError("not_found", `no repository ${name}, or none that the token can see`);
  }

  /** The repositories that one pattern of an automation's `repo` stands for. */
  async find(pattern: string): Promise<Repo[]> {
    const { owner, name } = splitRepo(pattern);
    return name === "*" ? this.#allOf(owner) : [await this.locate(pattern)];
  }

  /** The names that an automation's `repo` stands for. Only `OWNER/*` has to ask GitHub. */
  async expand(patterns: string[]): Promise<string[]> {
    const names = new Map<string, string>();
    for (const pattern of patterns) {
      const { owner, name } = splitRepo(pattern);
      const found = name === "*" ? (await this.#allOf(owner)).map((repo) => repo.name) : [pattern];
      for (const one of found) names.set(one.toLowerCase(), one);
    }
    return [...names.values()];
  }

  async #named(name: string): Promise<Repo[]> {
    const found = await this.#access.reader(undefined).find(`/repos/${name}`, RestRepo);
    return found ? [{ id: found.id, name: found.full_name }] : [];
  }

  async #allOf(owner: string): Promise<Repo[]> {
    const installed = await this.installedFor(owner);
    if (installed.length > 0) return installed;
    return this.#lists.get(`owned ${owner.toLowerCase()}`, async () => {
      const repos: Repo[] = [];
      let c: string | undefined;
      do {
        const { repositoryOwner } = await this.#access.reader(undefined).query(OWNED, { o: owner, c }, Owned);
        repos.push(
          ...nodesOf(repositoryOwner?.repositories).map(({ databaseId, nameWithOwner }) => ({
            id: databaseId,
            name: nameWithOwner,
          })),
        );
        c = nextCursor(repositoryOwner?.repositories);
      } while (c);
      return repos;
    });
  }

  async installedFor(owner: string): Promise<Repo[]> {
    const installation = (await this.#access.app?.installations())?.find(({ account }) =>
      sameName(account?.login ?? "", owner),
    )?.id;
    if (!installation) return [];
    return this.#lists.get(`installed ${installation}`, async () => {
      const github = this.#access.client({
        repo: { id: 0, name: owner, installation },
        permissions: {},
        spansInstallation: true,
      });
      const repos: is.Infer<typeof RestRepo>[] = [];
      for await (const { body } of github.pages("/installation/repositories?per_page=100", undefined, InstalledRepos))
        repos.push(...body.repositories);
      return repos
        .filter(({ archived }) => !archived)
        .map(({ id, full_name }) => ({ id, name: full_name, installation }));
    });
  }
}
