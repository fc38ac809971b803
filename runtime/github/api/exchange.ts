import type { Clock } from "../../base/clock.ts";
import { JouetError, messageOf } from "../../base/errors.ts";
import { formatAge, formatElapsed } from "../../base/text/duration.ts";
import { VERSION } from "../../base/version.ts";
import type { Endpoints } from "./endpoints.ts";
import { isServerError, parseBody, TransientError } from "./failures.ts";
import { rateLimitOf } from "./rate-limit.ts";
import type { HttpRequest, HttpResponse, Transport } from "./transport.ts";

export interface Credentials {
  token(): Promise<string>;
  /** GitHub answered 401 to `token`. Throws when there is no other to try. */
  rejected(token: string): Promise<void>;
}

export interface Connection {
  endpoints: Endpoints;
  credentials: Credentials;
  transport: Transport;
  clock: Clock;
  signal: AbortSignal;
  note(line: string): void;
  /** No retry waits past this time. */
  deadline?: number;
  /** Set for a run without `--yes`, where no write is sent whoever asks for it. */
  readOnly?: boolean;
  /** Awaited before each write is sent. */
  beforeWrite?(request: GitHubRequest): Promise<void>;
  /** Stands around each write, and may answer it without sending it. `send` throws a `NetworkError` if no answer comes. */
  aroundWrite?(request: GitHubRequest, send: () => Promise<HttpResponse>): Promise<HttpResponse>;
  /** Sees each request's final answer, after any retries and redirects. */
  observe?(request: GitHubRequest, answer: GitHubResponse): void;
}

export interface GitHubRequest extends HttpRequest {
  writes: boolean;
  /** Set when the caller retries a server error with a smaller request, since the same one would time out again. */
  canShrink?: boolean | undefined;
}

export interface GitHubResponse {
  status: number;
  headers: HttpResponse["headers"];
  /** Parsed if it is JSON. */
  body: unknown;
  text: string;
}

const BACKOFF_MS = [500, 1000, 2000];
const JITTER_MS = 250;
const LONGEST_RATE_LIMIT_WAIT_MS = 300_000;
const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export const isApiUrl = ({ rest }: Endpoints, url: string): boolean =>
  URL.canParse(url) && new URL(url).origin === new URL(rest).origin;

/** The network gave no answer to this very request. Nothing else is reported as "cannot reach GitHub". */
export class NetworkError extends Error {}

/** These come from mistakes in a program, never from a network. */
const BUGS = [TypeError, RangeError, ReferenceError, SyntaxError];

const sendWithToken = async (connection: Connection, request: HttpRequest): Promise<HttpResponse> => {
  const { credentials, transport, signal } = connection;
  const send = async (extra: HttpRequest["headers"]): Promise<HttpResponse> => {
    const headers = { ...request.headers, "user-agent": `jouet/${VERSION}`, ...extra };
    try {
      return await transport({ ...request, headers }, signal);
    } catch (error) {
      if (error instanceof JouetError || BUGS.some((kind) => error instanceof kind)) throw error;
      throw new NetworkError(messageOf(error));
    }
  };
  if (!isApiUrl(connection.endpoints, request.url)) return send({});
  for (;;) {
    const token = await credentials.token();
    const response = await send({ authorization: `bearer ${token}` });
    if (response.status !== 401) return response;
    await credentials.rejected(token);
  }
};

/** Logs redirect to a file store and renamed repositories to their new name. A body never leaves the API host. */
const followRedirects = async (connection: Connection, request: HttpRequest): Promise<HttpResponse> => {
  let { url } = request;
  for (let hops = 0; ; hops++) {
    const response = await sendWithToken(connection, { ...request, url });
    const { location } = response.headers;
    const isFollowed = REDIRECTS.has(response.status) && location && URL.canParse(location, url);
    if (!isFollowed || hops === MAX_REDIRECTS) return response;
    url = new URL(location, url).href;
    const keepsMethod = response.status >= 307 && isApiUrl(connection.endpoints, url);
    if (request.method !== "GET" && !keepsMethod) return response;
  }
};

const unreachable = (error: unknown, { writes, method, url }: GitHubRequest): TransientError =>
  new TransientError(
    "unreachable",
    writes
      ? `no answer from GitHub to ${method} ${url} (${messageOf(error)}); it may or may not have been done`
      : `cannot reach GitHub at ${new URL(url).origin}: ${messageOf(error)}`,
  );

interface AttemptResult {
  result: GitHubResponse | TransientError;
  /** The pause before another try, if one is safe. */
  pauseMs?: number | undefined;
}

const tryOnce = async (connection: Connection, request: GitHubRequest, backoffMs: number): Promise<AttemptResult> => {
  const pauseIfRead = request.writes ? undefined : backoffMs + Math.random() * JITTER_MS;
  // The token is fetched first, so that a write with no token to send is not recorded as begun.
  if (request.writes && (connection.beforeWrite || connection.aroundWrite)) await connection.credentials.token();
  if (request.writes) await connection.beforeWrite?.(request);
  const send = (): Promise<HttpResponse> => followRedirects(connection, request);
  let response: HttpResponse;
  try {
    response = await (request.writes && connection.aroundWrite ? connection.aroundWrite(request, send) : send());
  } catch (error) {
    connection.signal.throwIfAborted();
    if (!(error instanceof NetworkError)) throw error;
    return { result: unreachable(error, request), pauseMs: pauseIfRead };
  }

  const body = parseBody(response.body);
  const now = connection.clock.now();
  const limit = rateLimitOf(response, body, now);
  if (!limit) {
    const answer = { status: response.status, headers: response.headers, body, text: response.body };
    const isRetriable = isServerError(response.status, body) && !request.canShrink;
    return { result: answer, pauseMs: isRetriable ? pauseIfRead : undefined };
  }
  const retryAt = now + limit.waitMs;
  if (limit.kind === "primary") {
    return {
      result: new TransientError(
        "rate limit",
        `GitHub rate limit exhausted; it resets in ${formatAge(limit.waitMs)}`,
        retryAt,
      ),
    };
  }
  return {
    result: new TransientError(
      "rate limit",
      `GitHub's secondary rate limit asks for a pause of ${formatElapsed(limit.waitMs)}`,
      retryAt,
    ),
    pauseMs: limit.waitMs <= LONGEST_RATE_LIMIT_WAIT_MS ? limit.waitMs : undefined,
  };
};

/** Sends a request, again where that is safe. A write is only resent when GitHub says that it did nothing. */
export const exchange = async (connection: Connection, request: GitHubRequest): Promise<GitHubResponse> => {
  const { clock, signal, deadline = Infinity } = connection;
  if (request.writes && connection.readOnly) {
    throw new JouetError("precondition", `refused to send ${request.method} ${request.url} without --yes`);
  }
  for (let retries = 0; ; retries++) {
    const { result, pauseMs } = await tryOnce(connection, request, BACKOFF_MS[retries] ?? 0);
    if (pauseMs === undefined || retries === BACKOFF_MS.length || clock.now() + pauseMs >= deadline) {
      if (result instanceof TransientError) throw result;
      connection.observe?.(request, result);
      return result;
    }
    if (result instanceof TransientError && result.retryAt) connection.note(`${result.message}; waiting`);
    await clock.sleep(pauseMs, signal);
  }
};
