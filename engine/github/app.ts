import githubAppJwt from "universal-github-app-jwt";
import { Cache } from "../../runtime/base/cache.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import { bodyOrThrow, TransientError } from "../../runtime/github/api/failures.ts";
import * as is from "../../runtime/github/api/shape.ts";
import type { AppCredentials } from "../settings/app.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { Permissions, Repo, TokenScope } from "./repo.ts";

const AppInfo = is.object({
  id: is.number,
  slug: is.string,
  owner: is.nullable(is.object({ login: is.optional(is.string), slug: is.optional(is.string) })),
});
export type AppInfo = is.Infer<typeof AppInfo>;

const Installation = is.object({
  id: is.number,
  account: is.nullable(is.object({ login: is.optional(is.string) })),
  permissions: is.record(is.string),
  suspended_at: is.nullish(is.string),
});
type Installation = is.Infer<typeof Installation>;

const NewToken = is.object({ token: is.string, expires_at: is.time });

interface InstallationToken {
  token: string;
  createdAt: number;
  renewAt: number;
  /** Whether it was created because GitHub rejected the one before it. */
  isReplacement: boolean;
}

const INSTALLATIONS_FRESH_MS = 10 * MINUTE_MS;
/** A token is replaced this long before its end, so that none runs out between being taken and being used. */
const RENEW_AHEAD_MS = 5 * MINUTE_MS;
/** A new token can be rejected for this long, until it has reached all of GitHub's servers. */
const REPLICATION_MS = 5000;
const REPLICATION_PAUSE_MS = 1000;

/** GitHub refuses a token outright if it asks for anything that the installation lacks. */
const narrowToGranted = (granted: Installation["permissions"], wanted: Permissions): Permissions =>
  Object.fromEntries(
    Object.entries({ metadata: "read", ...wanted } as Permissions).flatMap(([name, level]) =>
      granted[name] || name === "metadata" ? [[name, granted[name] === "read" ? "read" : level]] : [],
    ),
  );

const createJwt = async (app: AppCredentials, nowMs: number): Promise<string> =>
  "createJwt" in app ? app.createJwt() : (await githubAppJwt({ ...app, now: Math.floor(nowMs / 1000) })).token;

/** The engine's GitHub App. It lists the App's installations, and creates and renews their tokens. */
export class GitHubApp {
  /** A client that signs in with the App's JWT, for the `/app` routes. */
  readonly github: GitHub;
  readonly #clock: Clock;
  readonly #info = new Cache<AppInfo>(Infinity);
  readonly #installations: Cache<Installation[]>;
  readonly #tokens: Cache<InstallationToken>;

  constructor(app: AppCredentials, clientWith: (credentials: Credentials) => GitHub) {
    this.github = clientWith({
      token: () => createJwt(app, this.#clock.now()),
      rejected: () =>
        Promise.reject(
          new JouetError("remote", "GitHub rejected the App's key", {
            hint: "check APP_ID, the private key and this machine's clock",
          }),
        ),
    });
    this.#clock = this.github.connection.clock;
    this.#installations = new Cache(INSTALLATIONS_FRESH_MS, this.#clock);
    this.#tokens = new Cache(60 * MINUTE_MS, this.#clock);
  }

  info(): Promise<AppInfo> {
    return this.#info.get("", async () => {
      const info = await this.github.find("/app", AppInfo);
      if (info) return info;
      throw new JouetError("remote", "GitHub knows no App with this APP_ID");
    });
  }

  installations(): Promise<Installation[]> {
    return this.#installations.get("", async () => {
      const all = await this.github.list("/app/installations?per_page=100", Installation);
      return all.filter(({ suspended_at }) => !suspended_at);
    });
  }

  /** Undefined once it is removed or suspended. The list is read again first, since the installation may be new. */
  async installation(wanted: number): Promise<Installation | undefined> {
    const find = async (): Promise<Installation | undefined> =>
      (await this.installations()).find(({ id }) => id === wanted);
    const listed = await find();
    if (listed) return listed;
    this.#installations.forget();
    return find();
  }

  /** Drops what is cached, for when an installation was created, changed or removed. */
  forget(): void {
    this.#installations.forget();
    this.#tokens.forget();
  }

  /** Installation tokens for `scope`. Each is renewed before it expires, and replaced if GitHub rejects it. */
  credentials(scope: TokenScope & { repo: Repo }, installationId: number): Credentials {
    const key = `${JSON.stringify([installationId, scope.spansInstallation || scope.repo.id, scope.permissions])};`;
    const current = (isReplacement = false): Promise<InstallationToken> =>
      this.#tokens.get(key, async () => ({ ...(await this.#createToken(scope, installationId)), isReplacement }));
    return {
      token: async () => {
        if ((await current()).renewAt <= this.#clock.now()) this.#tokens.forget(key);
        return (await current()).token;
      },
      rejected: async (token) => {
        const used = await current();
        if (used.token !== token) return;
        const { clock, signal } = this.github.connection;
        const ageMs = clock.now() - used.createdAt;
        if (used.isReplacement && ageMs < REPLICATION_MS) return clock.sleep(REPLICATION_PAUSE_MS, signal);
        if (used.isReplacement && ageMs < MINUTE_MS)
          throw new TransientError("outage", "GitHub rejected a new token of the App's");
        this.#tokens.forget(key);
        await current(true);
      },
    };
  }

  async #createToken(
    { repo, spansInstallation, permissions }: TokenScope & { repo: Repo },
    installationId: number,
  ): Promise<Omit<InstallationToken, "isReplacement">> {
    const installation = await this.installation(installationId);
    if (!installation) throw new JouetError("remote", `the App is no longer installed on ${repo.name}`);
    const request = {
      repository_ids: spansInstallation ? undefined : [repo.id],
      permissions: narrowToGranted(installation.permissions, permissions),
    };
    const path = `/app/installations/${installationId}/access_tokens`;
    const answer = await this.github.write("POST", path, request, { changesNothing: true });
    const { token, expires_at } = is.checked(NewToken, bodyOrThrow(answer), `POST ${path}`);
    const createdAt = this.#clock.now();
    const leftMs = Date.parse(expires_at) - createdAt;
    return { token, createdAt, renewAt: createdAt + Math.max(leftMs - RENEW_AHEAD_MS, leftMs / 2) };
  }
}
