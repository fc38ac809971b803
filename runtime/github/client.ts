import { JouetError } from "../errors.ts";
import { type Answer, type Connection, exchange, isApiUrl, type Request } from "./exchange.ts";
import { type GraphqlError, graphqlFailure, unexpectedStatus } from "./failures.ts";

export type Variables = Record<string, unknown>;

export interface GraphqlAnswer<Data> {
  data: Data | undefined;
  /** Without those of type `NOT_FOUND`, whose paths are simply null. */
  errors: GraphqlError[];
}

export interface Page<Body> {
  body: Body;
  /** The address of the page after this one. */
  next: string | undefined;
}

/** In `memory` once a whole read has worked, which tells a later failure from a wrong address. */
export const HAS_ANSWERED = "has answered";

const REST_HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };
const JSON_BODY = { "content-type": "application/json" };

export const nextLink = ({ headers }: Answer): string | undefined =>
  headers.link?.match(/<([^>]+)>;\s*rel="next"/)?.[1];

const whole = <Data>({ data, errors }: GraphqlAnswer<Data>): Data => {
  if (errors.length > 0) throw graphqlFailure(errors);
  if (!data) throw new JouetError("remote", "GitHub's answer holds no data");
  return data;
};

/** GitHub's two APIs, over one connection's policy for tokens, retries and rate limits. */
export class GitHub {
  readonly connection: Connection;
  /** What was learnt of this host, shared with every client made by `with`. */
  readonly memory: Map<string, unknown>;

  constructor(connection: Connection, memory = new Map<string, unknown>()) {
    this.connection = connection;
    this.memory = memory;
  }

  with(changes: Partial<Connection>): GitHub {
    return new GitHub({ ...this.connection, ...changes }, this.memory);
  }

  remembered<T>(key: string, make: () => T): T {
    if (!this.memory.has(key)) this.memory.set(key, make());
    return this.memory.get(key) as T;
  }

  /** A query that must be answered whole. */
  async query<Data>(query: string, variables: Variables = {}): Promise<Data> {
    return whole(await this.graphql<Data>(query, variables, { writes: false }));
  }

  async mutate<Data>(query: string, variables: Variables = {}): Promise<Data> {
    return whole(await this.graphql<Data>(query, variables, { writes: true }));
  }

  /** For callers that can make sense of errors. Fixtures match on this body: compact, `query` first. */
  async graphql<Data>(
    query: string,
    variables: Variables,
    { writes, canShrink }: Pick<Request, "writes" | "canShrink">,
  ): Promise<GraphqlAnswer<Data>> {
    const { connection } = this;
    const body = JSON.stringify({ query, variables });
    const request = { method: "POST", url: connection.endpoints.graphql, headers: JSON_BODY, body, writes, canShrink };
    const answer = await exchange(connection, request);
    if (answer.status !== 200) throw unexpectedStatus(answer);
    const { data, errors } = (answer.body ?? {}) as { data?: Data | null; errors?: GraphqlError[] };
    // With nothing else in the answer, what was not found is the cause.
    const matters = (error: GraphqlError): boolean => error.type !== "NOT_FOUND" || !data || writes;
    return { data: data ?? undefined, errors: Array.isArray(errors) ? errors.filter(matters) : [] };
  }

  /** Any status is an answer. */
  get(path: string, { etag, accept }: { etag?: string | undefined; accept?: string } = {}): Promise<Answer> {
    const headers = { ...REST_HEADERS, ...(accept && { accept }), ...(etag && { "if-none-match": etag }) };
    return exchange(this.connection, { method: "GET", url: this.#url(path), headers, writes: false });
  }

  /** A read that must succeed, or find nothing. */
  async find<Body>(path: string): Promise<Body | undefined> {
    const answer = await this.get(path);
    if (answer.status === 404) return undefined;
    if (answer.status !== 200) throw unexpectedStatus(answer, path);
    return answer.body as Body;
  }

  /** `missing` is thrown for a 404. */
  async *pages<Body>(path: string, missing?: Error): AsyncGenerator<Page<Body>> {
    for (let url: string | undefined = path; url; ) {
      const answer = await this.get(url);
      // An empty repository has no contributors, and says so with no body.
      if (answer.status === 204) return;
      if (answer.status !== 200) throw (answer.status === 404 && missing) || unexpectedStatus(answer, url);
      url = nextLink(answer);
      yield { body: answer.body as Body, next: url };
    }
  }

  /** Any status is an answer. One that `changesNothing` is treated as a read, and so may be sent again. */
  write(method: string, path: string, body: unknown = {}, { changesNothing = false } = {}): Promise<Answer> {
    const headers = { ...REST_HEADERS, ...JSON_BODY };
    return exchange(this.connection, {
      method,
      url: this.#url(path),
      headers,
      body: JSON.stringify(body),
      writes: !changesNothing,
    });
  }

  #url(path: string): string {
    const { endpoints } = this.connection;
    if (path.startsWith("/")) return endpoints.rest + path;
    if (isApiUrl(endpoints, path)) return path;
    throw new JouetError("precondition", `\`${path}\` is not on GitHub's API at ${endpoints.rest}`, {
      hint: "give a path that starts with /, such as /repos/OWNER/NAME",
    });
  }
}
