import pLimit from "p-limit";
import { Cache } from "../../runtime/base/cache.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { type Endpoints, findEndpoints } from "../../runtime/github/api/endpoints.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";
import { sameName, splitRepo } from "../../runtime/github/api/target.ts";
import type { Transport } from "../../runtime/github/api/transport.ts";
import { userCredentials } from "../../runtime/github/api/user-token.ts";
import { readViewer } from "../../runtime/github/api/viewer.ts";
import type { Background } from "../background/chore.ts";
import type { EngineSettings } from "../settings/settings.ts";
import { MINUTE_MS } from "../store/entries.ts";
import { App } from "./app.ts";
import { Pacer } from "./pacer.ts";
import type { Grant, Permissions, Repo } from "./repo.ts";

/** One installation of the App, or the user. GitHub's limits count for each. */
interface Account {
  transport: Transport;
  pacer: Pacer;
}

/** Half of GitHub's limit. */
const MOST_REQUESTS_AT_ONCE = 50;

/** What the service itself reads of a repository. */
const OWN_READS: Permissions = { contents: "read", pull_requests: "read", issues: "read" };

/** The service's way to GitHub: as the App where it is installed, else as the user. */
export class Access {
  readonly app: App | undefined;
  readonly endpoints: Endpoints;
  readonly #settings: EngineSettings;
  readonly #background: Background;
  readonly #accounts = new Map<number | undefined, Account>();
  /** Looked for again now and then, so that a token that was missing or rejected can be mended without a restart. */
  readonly #userCredentials = new Cache<Credentials>(MINUTE_MS);
  readonly #userLogin = new Cache<string>(60 * MINUTE_MS);

  constructor({ settings, log, clock, signal }: Background & { settings: EngineSettings }) {
    this.#settings = settings;
    this.#background = { log, clock, signal };
    this.endpoints = findEndpoints(settings.env);
    this.app = settings.app && new App(settings.app, (credentials) => this.#connect(credentials, 0));
  }

  /** A new client, which remembers nothing of earlier ones. */
  client(grant: Grant): GitHub {
    const { repo } = grant;
    const installation = this.app && repo?.installation;
    if (this.app && repo && installation)
      return this.#connect(this.app.credentials({ ...grant, repo }, installation), installation);
    const { env } = this.#settings;
    const user = (): Promise<Credentials> =>
      this.#userCredentials.get("", async () =>
        userCredentials({
          env,
          endpoints: this.endpoints,
          signal: this.#background.signal,
          note: (line) => this.#background.log.warn(line),
        }),
      );
    return this.#connect(
      { token: async () => (await user()).token(), rejected: async (token) => (await user()).rejected(token) },
      undefined,
    );
  }

  reader(repo: Repo | undefined): GitHub {
    return this.client({ repo, permissions: OWN_READS });
  }

  /** For the service's own writes, which take their turn with the routines'. */
  writer(repo: Repo, permissions: Permissions): GitHub {
    const sleep = (ms: number): Promise<void> => this.#background.clock.sleep(ms, this.#background.signal);
    const beforeWrite = async ({ method }: { method: string }): Promise<undefined> =>
      void (await this.pacer(repo).turn(method, sleep));
    return this.client({ repo, permissions }).with({ beforeWrite });
  }

  pacer(repo: Repo | undefined): Pacer {
    return this.#account(this.app && repo?.installation).pacer;
  }

  /** Who our own writes to this repository come from. */
  async ownLogin(repo: Repo): Promise<string> {
    if (this.app && repo.installation) return `${(await this.app.info()).slug}[bot]`;
    return this.#userLogin.get("", async () => readViewer(this.reader(undefined)));
  }

  /** With no token of the user's, nothing was written as the user. */
  async isUs(repo: Repo, login: string): Promise<boolean> {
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
        pacer: new Pacer(this.#settings.writesPerMinute),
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
      clock: this.#background.clock,
      signal: this.#background.signal,
      note: (line) => this.#background.log.warn(line),
    });
  }
}
