import { resolve } from "node:path";
import { isTable } from "../../base/collections.ts";
import { fromRoot, type Purpose } from "../../base/fs/paths.ts";
import { type Current, type Env, type Outcome, workTreeOf } from "../../base/host.ts";
import { REDACTED, redactedJson, redactText, secretsIn } from "../../base/text/redact.ts";
import type { GitHubRequest, GitHubResponse } from "../../github/api/exchange.ts";
import { splitRepo } from "../../github/api/target.ts";
import { failedOutcome, isCatchable } from "../../primitives/perform.ts";
import { toText } from "../../workspace/edit/bytes.ts";
import { type OpenedFile, openInside } from "../../workspace/edit/disk.ts";
import type { RoutineHost } from "../host.ts";
import type { PrimitiveCall } from "../interceptor.ts";
import type { RunSetup } from "../setup.ts";
import type { StateStore } from "../state.ts";
import { fixtureKey, type RecordedCommand, type RecordedResponse } from "./fixture.ts";
import { FIXTURE_API } from "./replay-setup.ts";

type Table = Record<string, unknown>;

/** Watches a run and keeps every answer, in a fixture's form. */
export class Recorder {
  /** What to run on, in place of the setup that was given. */
  readonly setup: RunSetup;
  readonly #real: RoutineHost;
  readonly #now: number;
  readonly #github: RecordedResponse[] = [];
  readonly #commands: RecordedCommand[] = [];
  readonly #keyedAnswers: Table = Object.create(null);
  readonly #secrets: Set<string>;
  /** A command is replayed by its result, so what it asks on the way is left out. */
  #isInCommand = false;

  #charactersLeft: number;

  /** Once the answers pass `maxCharacters`, recording stops and `answers` is undefined. */
  constructor(given: RunSetup, maxCharacters = Infinity, secrets: string[] = []) {
    const real = given.host;
    this.#charactersLeft = maxCharacters;
    this.#real = real;
    this.#now = real.clock.now();
    this.#secrets = new Set([...secretsIn(real.env), ...secrets]);
    this.setup = {
      ...given,
      host: { ...real, github: () => this.#watchedGitHub(), current: this.#watchedCurrent() },
      interceptors: [(call, next) => this.#record(call, next), ...(given.interceptors ?? [])],
      state: this.#watchedState(given.state),
      openFile: (path, purpose) => this.#openAndKeep(path, purpose),
    };
  }

  get isEmpty(): boolean {
    return this.#github.length + this.#commands.length + Object.keys(this.#keyedAnswers).length === 0;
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
    if (this.#charactersLeft < 0) return undefined;
    return {
      now: new Date(this.#now).toISOString(),
      github: this.#github.length > 0 ? this.#github : undefined,
      jouet: this.#commands.length > 0 ? this.#commands : undefined,
      ...this.#keyedAnswers,
    };
  }

  /** The fixture's text, with credentials removed. */
  fixture(): string {
    const { now, ...answers } = this.answers ?? {};
    return `${redactedJson({ now, event: this.#real.event, ...answers }, this.#secrets)}\n`;
  }

  #hasRoomFor(...parts: unknown[]): boolean {
    for (const part of Number.isFinite(this.#charactersLeft) && this.#charactersLeft >= 0 ? parts : [])
      this.#charactersLeft -= (typeof part === "string" ? part : (JSON.stringify(part) ?? "")).length;
    return this.#charactersLeft >= 0;
  }

  /** A fixture has one answer to each key, so the first stays unless `replace` is set. */
  #keep(key: string[], value: unknown, replace = false): void {
    if (this.#isInCommand || !this.#hasRoomFor(key, value)) return;
    const table = key.slice(0, -1).reduce((parent, name) => {
      parent[name] ??= Object.create(null);
      return parent[name] as Table;
    }, this.#keyedAnswers);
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

  #watchedState(state: StateStore | undefined): StateStore {
    return {
      load: async () => {
        const value = await state?.load();
        if (value !== undefined) this.#keep(["state"], value);
        return value;
      },
      save: async (value) => state?.save(value),
    };
  }

  /** Keeps each file that an edit is planned on, so that the fixture needs no work tree. */
  async #openAndKeep(path: string, purpose: Purpose): Promise<OpenedFile> {
    const { root, cwd } = workTreeOf(this.#real);
    const opened = await openInside({ root, cwd })(path, purpose);
    const text = typeof opened.entry === "string" ? undefined : toText(opened.entry.bytes);
    if (cwd !== root) this.#keep(["fs", "cwd"], fromRoot(root, cwd));
    this.#keep(["fs", "read", fromRoot(root, resolve(cwd, path))], text);
    return opened;
  }

  async #record({ primitive, args, words, context }: PrimitiveCall, next: () => Promise<unknown>): Promise<unknown> {
    if (primitive.kind === "command") return this.#recordCommand(words, next as () => Promise<Outcome>);
    const answer = await next();
    const key = fixtureKey(primitive, args, context);
    const kept = primitive.fixture?.isEnvironment && isTable(answer) ? this.#withoutValues(answer as Env) : answer;
    // A file is kept as it was before any edit, since a replay only previews.
    if (key) this.#keep(key, kept, key[0] !== "fs");
    return answer;
  }

  /** Any variable may be a secret, whatever its name. */
  #withoutValues(env: Env): Env {
    for (const secret of secretsIn(env)) this.#secrets.add(secret);
    return Object.fromEntries(Object.keys(env).map((name) => [name, REDACTED]));
  }

  async #recordCommand(words: string[], run: () => Promise<Outcome>): Promise<Outcome> {
    const keep = (outcome: Outcome): Outcome => {
      if (this.#hasRoomFor(words, outcome.json))
        this.#commands.push({ command: words.join(" "), exit_code: outcome.exitCode, json: outcome.json });
      return outcome;
    };
    this.#isInCommand = true;
    try {
      return keep(await run());
    } catch (error) {
      if (isCatchable(error)) keep(failedOutcome(error));
      throw error;
    } finally {
      this.#isInCommand = false;
    }
  }
}
