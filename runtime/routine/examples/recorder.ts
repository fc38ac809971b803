import { isTable } from "../../base/collections.ts";
import type { Current, Env, RoutineState, Tape } from "../../base/host.ts";
import { REDACTED, redactedJson, redactText, secretsIn } from "../../base/text/redact.ts";
import type { GitHubRequest, GitHubResponse } from "../../github/api/exchange.ts";
import { splitRepo } from "../../github/api/target.ts";
import type { RoutineHost } from "../host.ts";
import type { CommandAnswer, GitHubAnswer } from "./fixture.ts";
import { FIXTURE_API } from "./fixture-host.ts";

type Table = Record<string, unknown>;

/** Watches a run's host and keeps every answer, in a fixture's form. */
export class Recorder {
  readonly host: RoutineHost;
  readonly #real: RoutineHost;
  readonly #now: number;
  readonly #github: GitHubAnswer[] = [];
  readonly #commands: CommandAnswer[] = [];
  readonly #local: Table = Object.create(null);
  readonly #secrets: Set<string>;
  /** A command is replayed by its result, so what it asks on the way is left out. */
  #isInCommand = false;

  #room: number;

  /** Past `mostCharacters` of answers it keeps no more, and has none to give. */
  constructor(real: RoutineHost, mostCharacters = Infinity, secrets: string[] = []) {
    this.#room = mostCharacters;
    this.#real = real;
    this.#now = real.clock.now();
    this.#secrets = new Set([...secretsIn(real.env), ...secrets]);
    this.host = {
      ...real,
      github: () => this.#watchedGitHub(),
      current: this.#watchedCurrent(),
      tape: this.#tape(),
      state: this.#watchedState(),
    };
  }

  get isEmpty(): boolean {
    return this.#github.length + this.#commands.length + Object.keys(this.#local).length === 0;
  }

  redact(text: string): string {
    return redactText(text, this.#secrets);
  }

  /** Compact JSON, with credentials removed. */
  json(value: unknown): string {
    return redactedJson(value, this.#secrets, 0);
  }

  /** The fixture less its event, with credentials still in it. */
  get answers(): Table | undefined {
    if (this.#room < 0) return undefined;
    return {
      now: new Date(this.#now).toISOString(),
      github: this.#github.length > 0 ? this.#github : undefined,
      jouet: this.#commands.length > 0 ? this.#commands : undefined,
      ...this.#local,
    };
  }

  /** The fixture's text, with credentials removed. */
  fixture(): string {
    const { now, ...answers } = this.answers ?? {};
    return `${redactedJson({ now, event: this.#real.event, ...answers }, this.#secrets)}\n`;
  }

  #hasRoomFor(...parts: unknown[]): boolean {
    for (const part of Number.isFinite(this.#room) && this.#room >= 0 ? parts : [])
      this.#room -= (typeof part === "string" ? part : (JSON.stringify(part) ?? "")).length;
    return this.#room >= 0;
  }

  /** A fixture has one answer to each key, so the first stays unless `replace` is set. */
  #keep(key: string[], value: unknown, replace = false): void {
    if (this.#isInCommand || !this.#hasRoomFor(key, value)) return;
    const table = key.slice(0, -1).reduce((parent, name) => {
      parent[name] ??= Object.create(null);
      return parent[name] as Table;
    }, this.#local);
    const name = key.at(-1) ?? "";
    if (replace || table[name] === undefined) table[name] = value ?? null;
  }

  #keepExchange(root: string, { method, url, headers, body }: GitHubRequest, answer: GitHubResponse): void {
    if (this.#isInCommand || !this.#hasRoomFor(url, body, answer.text)) return;
    const isGraphql = method === "POST" && url.endsWith("/graphql");
    // A file's text is kept to the letter even where it is JSON, and only its type tells it from a folder's listing.
    const isFile = headers.accept?.includes(".raw");
    const { etag, link, "content-type": type } = answer.headers;
    const kept = { etag, link: link?.replaceAll(root, FIXTURE_API), "content-type": isFile ? type : undefined };
    const given = Object.entries(kept).flatMap(([name, value]) => (value ? [[name, value]] : []));
    this.#github.push({
      method,
      path: isGraphql ? "/graphql" : url.replace(root, ""),
      match: isGraphql ? body?.slice(body.lastIndexOf('","variables":') + 2, -1) : undefined,
      status: answer.status,
      headers: given.length > 0 ? Object.fromEntries(given) : undefined,
      body: isTable(answer.body) && !isFile ? answer.body : answer.text,
    });
  }

  async #watchedGitHub(): ReturnType<RoutineHost["github"]> {
    const github = await this.#real.github();
    const { credentials, endpoints } = github.connection;
    const token = async (): Promise<string> => {
      const sent = await credentials.token();
      this.#secrets.add(sent);
      return sent;
    };
    return github.with({
      credentials: { ...credentials, token },
      observe: (request, answer) => this.#keepExchange(endpoints.rest, request, answer),
    });
  }

  #watchedCurrent(): Current {
    const { current } = this.#real;
    return {
      repo: async () => {
        const repo = await current.repo();
        this.#keep(["git", "repo"], repo && { ...splitRepo(repo), repo });
        return repo;
      },
      pr: async () => {
        const pr = await current.pr();
        if (pr?.kind === "number") this.#keep(["git", "pr"], pr.number);
        if (pr?.kind === "branch") this.#keep(["git", "state"], { branch: pr.branch });
        return pr;
      },
      headRepos: async (branch) => {
        const repos = await current.headRepos(branch);
        this.#keep(["git", "head_repos"], repos);
        return repos;
      },
    };
  }

  #watchedState(): RoutineState {
    const { state } = this.#real;
    return {
      load: async () => {
        const value = await state?.load();
        if (value !== undefined) this.#keep(["state"], value);
        return value;
      },
      save: async (value) => state?.save(value),
    };
  }

  #tape(): Tape {
    return {
      answer: async (key, live) => {
        const value = await live();
        // Any variable may be a secret, whatever its name.
        const isEnv = key.join(".") === "mise.env" && isTable(value);
        if (isEnv) for (const secret of secretsIn(value as Env)) this.#secrets.add(secret);
        const kept = isEnv ? Object.fromEntries(Object.keys(value).map((name) => [name, REDACTED])) : value;
        // A file is kept as it was before any edit, since a replay only previews.
        this.#keep(key, kept, key[0] !== "fs");
        return value;
      },
      command: async (_, words, live) => {
        this.#isInCommand = true;
        const outcome = await live().finally(() => {
          this.#isInCommand = false;
        });
        if (this.#hasRoomFor(words, outcome.json))
          this.#commands.push({ command: words.join(" "), exit_code: outcome.exitCode, json: outcome.json });
        return outcome;
      },
    };
  }
}
