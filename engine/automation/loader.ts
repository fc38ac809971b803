import { Cache } from "../../runtime/base/cache.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import type { WorkTree } from "../../runtime/base/host.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import { type Catalog, findRoutine } from "../../runtime/routine/catalog.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import { builtinSource } from "../../runtime/routine/sources/builtin.ts";
import { pinnedSource, remotePins } from "../../runtime/routine/sources/pinned.ts";
import { remoteSource } from "../../runtime/routine/sources/remote.ts";
import type { GitHubAccess } from "../github/access.ts";
import type { BatchedReader } from "../github/batched.ts";
import type { Repo } from "../github/repo.ts";
import type { EngineSettings } from "../settings/settings.ts";
import { type RepositoryFile, repositoryFiles } from "../store/definitions.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { Sql } from "../store/sql.ts";
import type { Automation } from "./automation.ts";
import { localPlace, localRoutine } from "./local-routine.ts";
import type { AutomationRegistry } from "./registry.ts";
import { fetchRepositoryFile, fetchRepositoryFiles } from "./repository-file.ts";

/** Where an automation's routines come from, and where they run. */
export interface RoutinePlace {
  catalog: Catalog;
  workTree: WorkTree | undefined;
  /** Of a repository's own routines. */
  commit?: string | undefined;
}

export interface LoadedRoutine extends RoutinePlace {
  routine: Routine;
}

/** An edit to one of the operator's routines is seen this soon. */
const LOCAL_FRESH_MS = 1000;

export const assertAllowed = ({ name, header }: Routine, { allowed }: Pick<EngineSettings, "allowed">): void => {
  const beyond = header.capabilities.filter((capability) => !allowed.includes(capability));
  if (beyond.length === 0) return;
  throw new JouetError(
    "precondition",
    `${name} declares ${beyond.join(", ")}, and a repository's routine may only have ${allowed.join(", ")} here`,
  );
};

/** A repository's plugins are read through the API alone: its pins never make the service run git or open a file. */
export const repositoryCatalog = (github: () => Promise<GitHub>, repo: string, commit: string | undefined): Catalog => [
  builtinSource,
  remoteSource(github, repo, commit),
  pinnedSource(github, remotePins(github, repo, commit)),
];

const readKey = ({ id, installation }: Repo): string => `${id};${installation}`;

interface LoaderParts {
  settings: EngineSettings;
  sql: Sql;
  access: GitHubAccess;
  registry: AutomationRegistry;
}

/** Reads repositories' automations from their default branches, and finds each automation's routine. */
export class AutomationLoader {
  readonly #parts: LoaderParts;
  /** The repositories whose files this process has read lately. A stored file is read again before anything acts on it. */
  readonly #recentlyRead: Cache<void>;
  readonly #local: Cache<LoadedRoutine>;
  readonly #remote: Cache<LoadedRoutine>;
  /** By repository: how often its file was forgotten. A read that began before a push must not undo a later one. */
  readonly #generations = new Map<number, number>();

  constructor(parts: LoaderParts) {
    this.#parts = parts;
    this.#recentlyRead = new Cache(parts.settings.sweepMs, parts.sql.clock);
    this.#local = new Cache(LOCAL_FRESH_MS, parts.sql.clock);
    this.#remote = new Cache(60 * MINUTE_MS, parts.sql.clock);
  }

  /** To be called after a push to the repository's default branch, here or at another service. */
  forget(id: number): void {
    this.#recentlyRead.forget(`${id};`);
    this.#generations.set(id, (this.#generations.get(id) ?? 0) + 1);
  }

  /** A repository's own automations. They need the App, whose token can be narrowed, and an owner that is served. */
  async automationsOf(repo: Repo): Promise<Automation[]> {
    if (!repo.installation) return [];
    await this.#ensureFresh(repo);
    return this.#parts.registry.repository(repo.id)?.automations ?? [];
  }

  /** Reads the files of many repositories in a few requests. Any that this leaves out is read when it is next asked for. */
  async refreshAll(reader: BatchedReader, repos: Repo[]): Promise<void> {
    const before = new Map(this.#generations);
    const defining: Repo[] = [];
    for (const repo of repos) if (await this.#mayDefine(repo)) defining.push(repo);
    const files = await fetchRepositoryFiles(reader, defining);
    const current = files.filter(({ repo }) => this.#generations.get(repo.id) === before.get(repo.id));
    await Promise.all(
      current.map(({ repo, file }) => {
        this.forget(repo.id);
        return this.#recentlyRead.get(readKey(repo), () => this.#keep(repo, file));
      }),
    );
  }

  /** The automation as it is defined now. */
  async current(key: string): Promise<Automation | undefined> {
    const { registry, access } = this.#parts;
    const home = key.includes("/") ? registry.repository(Number.parseInt(key, 10))?.repo : undefined;
    if (home && !access.app)
      throw new JouetError("precondition", "a repository's automations run only with the App, and none is set up here");
    if (home) await this.automationsOf(home);
    return registry.byKey(key);
  }

  async drop(id: number): Promise<void> {
    await this.#parts.sql.write((query) => repositoryFiles.delete(query, String(id)));
    this.#parts.registry.setRepository(id, undefined);
    this.forget(id);
  }

  routineOf({ routine: name, home, cwd }: Automation): Promise<LoadedRoutine> {
    const { settings, access, registry } = this.#parts;
    if (!home) return this.#local.get(`${name} ${cwd}`, () => localRoutine(registry, { routine: name, cwd }));
    const commit = registry.repository(home.id)?.commit;
    return this.#remote.get(JSON.stringify([home, commit, name]), async () => {
      const catalog = repositoryCatalog(async () => access.reader(home), home.name, commit);
      const routine = await findRoutine(catalog, name);
      assertAllowed(routine, settings);
      return { routine, catalog, workTree: undefined, commit };
    });
  }

  /** For a run that is resumed, whose routines are those of the commit that it began at. */
  placeOf({ home, cwd }: Automation, commit: string | undefined): RoutinePlace {
    const { access, registry } = this.#parts;
    if (!home) return localPlace(registry, cwd);
    return {
      catalog: repositoryCatalog(async () => access.reader(home), home.name, commit),
      workTree: undefined,
      commit,
    };
  }

  #ensureFresh(repo: Repo): Promise<void> {
    return this.#recentlyRead.get(readKey(repo), () => {
      // What was read through an earlier installation no longer counts.
      this.forget(repo.id);
      return this.#refresh(repo);
    });
  }

  async #mayDefine(repo: Repo): Promise<boolean> {
    const { access } = this.#parts;
    return Boolean(access.app && repo.installation) && access.serves(repo.name);
  }

  async #refresh(repo: Repo): Promise<void> {
    const generation = this.#generations.get(repo.id);
    const { access } = this.#parts;
    const file = (await this.#mayDefine(repo)) ? await fetchRepositoryFile(access.reader(repo), repo) : undefined;
    return this.#generations.get(repo.id) === generation ? this.#keep(repo, file) : this.#ensureFresh(repo);
  }

  async #keep(repo: Repo, file: RepositoryFile | undefined): Promise<void> {
    const { sql, registry } = this.#parts;
    const old = registry.repository(repo.id);
    registry.setRepository(repo.id, file);
    if (!old?.text && !file?.text) return;
    await sql.write((query) =>
      file?.text ? repositoryFiles.set(query, String(repo.id), file) : repositoryFiles.delete(query, String(repo.id)),
    );
  }
}
