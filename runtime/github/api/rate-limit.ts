import { type GraphqlError, refusalMessage } from "./failures.ts";
import type { HttpResponse } from "./transport.ts";

export interface RateLimit {
  kind: "primary" | "secondary";
  waitMs: number;
}

const UNSTATED_WAIT_MS = 60_000;

/** GraphQL refuses with 200 and an error. Partial data means that something ran, so that is no refusal. */
const isGraphqlRefusal = (body: unknown): boolean => {
  const { data, errors } = (body ?? {}) as { data?: unknown; errors?: (GraphqlError | null)[] };
  const isLimit = (error: GraphqlError | null): boolean =>
    /^RATE_LIMIT|rate limit/i.test(error?.type ?? error?.message ?? "");
  return !data && Array.isArray(errors) && errors.some(isLimit);
};

const TOO_QUICK = /was submitted too quickly/;

/** The limit on creating content can be reported as a validation error, with no header. */
const isTooQuick = (status: number, body: unknown): boolean => {
  if (status === 403 || status === 422) return TOO_QUICK.test(refusalMessage(body));
  const { data, errors } = (body ?? {}) as { data?: object; errors?: (GraphqlError | null)[] };
  if (status !== 200 || !Array.isArray(errors) || errors.length === 0) return false;
  const didNothing = Object.values(data ?? {}).every((field) => field === null);
  return didNothing && errors.every((error) => TOO_QUICK.test(error?.message ?? ""));
};

/** The rate limit that this answer is a refusal for, if it is one. `body` is the parsed body. */
export const rateLimitOf = (response: HttpResponse, body: unknown, now: number): RateLimit | undefined => {
  const { status, headers } = response;
  if (isTooQuick(status, body)) return { kind: "secondary", waitMs: UNSTATED_WAIT_MS };
  const inGraphql = status === 200 && isGraphqlRefusal(body);
  if (status !== 403 && status !== 429 && !inGraphql) return undefined;

  const told = Number.parseInt(headers["retry-after"] ?? "", 10);
  if (told >= 0) return { kind: "secondary", waitMs: Math.max(told, 1) * 1000 };
  if (headers["x-ratelimit-remaining"] === "0") {
    const reset = Number(headers["x-ratelimit-reset"]) * 1000;
    // A reset that has passed means that our clock is ahead, and pressing on risks a ban.
    return { kind: "primary", waitMs: reset > now ? reset - now : UNSTATED_WAIT_MS };
  }
  const isSecondary = inGraphql || status === 429 || /secondary rate limit/i.test(response.body);
  return isSecondary ? { kind: "secondary", waitMs: UNSTATED_WAIT_MS } : undefined;
};
