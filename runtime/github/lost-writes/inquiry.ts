import { JouetError } from "../../base/errors.ts";
import { sameLogin } from "../api/actor.ts";
import type { GitHub } from "../api/client.ts";
import { parseBody, unexpectedStatus } from "../api/failures.ts";
import { itemsOf } from "../api/requests.ts";
import * as is from "../api/shape.ts";
import { NOT_MADE, unknown, type WriteFate } from "./kind.ts";

export interface LostWriteContext {
  /** The login that GitHub shows on our writes. */
  ownLogin(): Promise<string>;
  /** The bodies of GitHub's answers to this run's earlier writes, so that two identical comments are not taken for one. */
  earlierAnswers: unknown[];
}

/** GitHub's times stop at the second, its servers disagree a little, and `sentAt` may be by another service's clock. */
export const CLOCK_SLACK_MS = 5000;
/** Our client gives a request up after this long. */
export const SENDING_MS = 30_000;
/** GitHub ends a request after this long. */
export const PROCESSING_MS = 10_000;
/** For this long after a write, nobody is taken to have seen it and undone it. */
const PROMPT_MS = 300_000;
const MAX_PAGES = 30;

const ID_FIELDS = new Set([
  "id",
  "node_id",
  "databaseId",
  "fullDatabaseId",
  "url",
  "html_url",
  "pull_request_review_id",
]);

/** Every ID and address in an answer, at any depth. */
export const idsIn = (value: unknown): string[] =>
  Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, field]) =>
    ID_FIELDS.has(key) && field !== null ? [String(field)] : idsIn(field),
  );

export const User = is.nullish(is.object({ login: is.string }));
export type User = is.Infer<typeof User>;

/** What is known while looking for one write: who we are, when it was sent by GitHub's clock, and what we made before. */
export class Inquiry {
  readonly github: GitHub;
  readonly earlierAnswers: unknown[];
  /** Whether we are looking so soon that what is missing cannot have been made and then undone. */
  readonly isPrompt: boolean;
  readonly #login: string;
  readonly #sentAt: number;
  readonly #earlierIds: Set<string>;

  private constructor(github: GitHub, login: string, earlierAnswers: unknown[], sentAt: number, skewMs: number) {
    this.github = github;
    this.earlierAnswers = earlierAnswers.map((body) => (typeof body === "string" ? parseBody(body) : body));
    this.isPrompt = github.connection.clock.now() - sentAt < PROMPT_MS;
    this.#login = login;
    this.#sentAt = sentAt + skewMs;
    this.#earlierIds = new Set(idsIn(this.earlierAnswers));
  }

  static async open(github: GitHub, sentAt: number, context: LostWriteContext): Promise<Inquiry> {
    // Asked only for its `date` header. It is free, and a server without rate limits dates its 404.
    const answer = await github.get("/rate_limit");
    if (answer.status >= 500) throw unexpectedStatus(answer);
    const skewMs = Date.parse(answer.headers.date ?? "") - github.connection.clock.now();
    return new Inquiry(github, await context.ownLogin(), context.earlierAnswers, sentAt, skewMs || 0);
  }

  /** The earliest time that GitHub can show on the write. */
  get since(): string {
    return new Date(this.#sentAt - CLOCK_SLACK_MS).toISOString().replace(/\.\d+Z$/, "Z");
  }

  /** Whether something at this time may have come after the write was sent. */
  mayFollow(time: string): boolean {
    return Date.parse(time) >= Date.parse(this.since);
  }

  /** Whether something at this time came after the write was sent, whatever the clocks. */
  surelyFollows(time: string): boolean {
    return Date.parse(time) > this.#sentAt + CLOCK_SLACK_MS;
  }

  /** For a write that made none of these items of ours, unless it made one whose words have been changed since. */
  unlessEdited(items: { url: string; createdAt: string; updatedAt: string }[]): WriteFate {
    const endedAt = this.#sentAt + SENDING_MS + PROCESSING_MS + CLOCK_SLACK_MS;
    const edited = items.find(
      ({ createdAt, updatedAt }) =>
        Date.parse(createdAt) <= endedAt && updatedAt !== createdAt && this.surelyFollows(updatedAt),
    );
    return edited ? unknown(`${edited.url} was made at that time, and has changed since`) : NOT_MADE;
  }

  isOurs(user: User): boolean {
    return !!user && sameLogin(user.login, this.#login);
  }

  /** Whether an earlier write of this run was answered with one of these IDs or addresses. */
  isEarlier(...ids: unknown[]): boolean {
    return ids.some((id) => this.#earlierIds.has(String(id)));
  }

  /** A read that must find something. */
  async read<Body>(path: string, shape: is.Shape<Body>): Promise<Body> {
    const body = await this.github.find(path, shape);
    if (body === undefined) throw new JouetError("not_found", `GitHub no longer shows ${path}`);
    return body;
  }

  /** A whole list, or as far as the first page with an item that `isFarEnough`. */
  async list<Item>(
    path: string,
    item: is.Shape<Item>,
    isFarEnough: (item: Item) => boolean = () => false,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let pages = 0;
    for await (const { body, next } of this.github.pages(`${path}${path.includes("?") ? "&" : "?"}per_page=100`)) {
      const page = is.checked(is.array(item), itemsOf(body), `GET ${path}`);
      items.push(...page);
      if (page.some(isFarEnough)) break;
      if (next && ++pages === MAX_PAGES) throw new JouetError("remote", `${path} has over ${MAX_PAGES} pages`);
    }
    return items;
  }
}
