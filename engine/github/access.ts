import pLimit from "p-limit";
import { Cache } from "../../runtime/base/cache.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { type Endpoints, findEndpoints } from "../../runtime/github/api/endpoints.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";
import { splitRepo } from "../../runtime/github/api/target.ts";
import type { Transport } from "../../runtime/github/api/transport.ts";
import { userCredentials } from "../../runtime/github/api/user-token.ts";
import { readViewer } from "../../runtime/github/api/viewer.ts";
import type { Background } from "../background/chore.ts";
import type { Log } from "../background/log.ts";
import type { EngineSettings } from "../settings/settings.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { Sql } from "../store/sql.ts";
import { GitHubApp } from "./app.ts";
import { WritePacer } from "./pacer.ts";
import type { Priority } from "./priority.ts";
import type { Permissions, Repo, TokenScope } from "./repo.ts";

/** What it takes to work on GitHub and keep a record of it in the store. */
export interface GitHubContext extends Background {
  access: GitHubAccess;
  settings: EngineSettings;
  sql: Sql;
}

/** One installation of the App, or the user. GitHub counts its rate limits for each account apart. */
interface Account {
  transport: Transport;
  pacer: WritePacer;
}

/** Half of GitHub's limit on concurrent requests. */
const MOST_REQUESTS_AT_ONCE = 50;

/** What the engine itself, rather than a routine, reads of a repository. */
const OWN_READS: Permissions = { contents: "read", pull_requests: "read", issues: "read" };

/** Makes the engine's GitHub clients. They sign in as the App where it is installed, and otherwise as the user. */
export class GitHubAccess {
  readonly app: GitHubApp | undefined;
  readonly endpoints: Endpoints;
  readonly clock: Clock;
  readonly #settings: EngineSettings;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #accounts = new Map<number | undefined, Account>();
  /** The user's token is looked up every minute, so that a missing or rejected one can be replaced without a restart. */
  readonly #userCredentials: Cache<Credentials>;
  readonly #userLogin: Cache<string>;

  constructor({ settings, log, clock, signal }: Background & { settings: EngineSettings }) {
    this.#settings = settings;
    this.clock = clock;
    this.#log = log;
    this.#signal = signal;
    this.#userCredentials = new Cache(MINUTE_MS, clock);
    this.#userLogin = new Cache(60 * MINUTE_MS, clock);
    this.endpoints = findEndpoints(settings.env);
    this.app = settings.app && new GitHubApp(settings.app, (credentials) => this.#connect(credentials, 0));
  }

  /** A new client for what `scope` allows. It shares no cached response with earlier ones. */
  client(scope: TokenScope, _priority: Priority = "normal"): GitHub {
    const { repo } = scope;
    const installation = this.app && repo?.installation;
    if (this.app && repo && installation)
      return this.#connect(this.app.credentials({ ...scope, repo }, installation), installation);
    const { env } = this.#settings;
    const user = (): Promise<Credentials> =>
      this.#userCredentials.get("", async () =>
        userCredentials({
          env,
          endpoints: this.endpoints,
          signal: this.#signal,
          note: (line) => this.#log.warn(line),
        }),
      );
    return this.#connect(
      { token: async () => (await user()).token(), rejected: async (token) => (await user()).rejected(token) },
      undefined,
    );
  }

  reader(repo: Repo | undefined, priority: Priority = "normal"): GitHub {
    return this.client({ repo, permissions: OWN_READS }, priority);
  }

  /** A client for the engine's own writes, which share the account's write limit with those of routines. */
  writer(repo: Repo, permissions: Permissions): GitHub {
    const sleep = (ms: number): Promise<void> => this.clock.sleep(ms, this.#signal);
    const beforeWrite = async ({ method }: { method: string }): Promise<undefined> =>
      void (await this.pacer(repo).waitForTurn(method, sleep));
    return this.client({ repo, permissions }).with({ beforeWrite });
  }

  pacer(repo: Repo | undefined): WritePacer {
    return this.#account(this.app && repo?.installation).pacer;
  }

  /** The login that GitHub shows on our own writes to this repository. */
  async ownLogin(repo: Repo): Promise<string> {
    if (this.app && repo.installation) return `${(await this.app.info()).slug}[bot]`;
    return this.#userLogin.get("", async () => readViewer(this.reader(undefined)));
  }

  /** Whether `login` is the one that we write as. If there is no token to ask with, we wrote nothing, so it is not. */
  async isOwnLogin(repo: Repo, login: string): Promise<boolean> {
    const own = await this.ownLogin(repo).catch((error: unknown) => {
      if (error instanceof TransientError) throw error;
      return "";
    });
    return sameName(own, login);
  }

  /** Whether the operator serves this repository's owner. */
  async serves(repo: string): Promise<boolean> {
    const { owners } = this.#settings;
    if (owners.length === 0 && !this.app) return true;
    const own = owners.length > 0 ? undefined : (await this.app?.info())?.owner;
    return (own ? [own.login ?? own.slug ?? ""] : owners).some((owner) => sameName(owner, splitRepo(repo).owner));
  }

  #account(installation: number | undefined): Account {
    let account = this.#accounts.get(installation);
    if (!account) {
      const limit = pLimit(MOST_REQUESTS_AT_ONCE);
      account = {
        transport: (request, signal) => limit(httpTransport, request, signal),
        pacer: new WritePacer(this.#settings.writesPerMinute, this.clock),
      };
      this.#accounts.set(installation, account);
    }
    return account;
  }

  #connect(credentials: Credentials, installation: number | undefined): GitHub {
    const { transport } = this.#account(installation);
    return new GitHub({
      endpoints: this.endpoints,
      credentials,
      transport,
      clock: this.clock,
      signal: this.#signal,
      note: (line) => this.#log.warn(line),
    });
  }
}
