import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export type Bindings = { Bindings: HttpBindings };
export type RequestContext = Context<Bindings>;

const CODES: Partial<Record<ContentfulStatusCode, string>> = {
  400: "usage",
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  413: "too_large",
  423: "paused",
  429: "rate_limited",
  503: "unavailable",
};

/** An answer that ends the request when it is thrown, in the shape of every other error of ours. */
export const refusal = (
  status: ContentfulStatusCode,
  message: string,
  headers: Record<string, string> = {},
): HTTPException =>
  new HTTPException(status, {
    res: Response.json({ error: { code: CODES[status] ?? "failed", message } }, { status, headers }),
  });
