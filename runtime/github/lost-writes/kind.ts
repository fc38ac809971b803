import type { HttpResponse } from "../api/transport.ts";
import type { Inquiry } from "./inquiry.ts";

export type WriteFate =
  /** With the response that GitHub would have given. */
  | { kind: "made"; response: HttpResponse }
  /** It is safe to send the write now. */
  | { kind: "not made" }
  | { kind: "unknown"; why: string };

/** How to find out about one write. */
export interface Lookup {
  /** Set when a second copy would neither add anything nor be refused, so that one still in flight does not matter. */
  idempotent?: boolean;
  look(inquiry: Inquiry): Promise<WriteFate>;
}

export interface RestWrite {
  /** The path of the repository, as in `/repos/OWNER/NAME`. */
  repo: string;
  /** The write's whole path. */
  path: string;
  /** What the route's placeholders matched, still escaped. */
  params: string[];
  /** The request's body. A bare list is under `labels`, the only place where GitHub takes one. */
  fields: Record<string, unknown>;
}

/** A row of the table of REST writes. */
export interface RestKind {
  /** A method and a path below the repository. `:id` matches a number, `:name` one segment, and `*` the rest. */
  route: string;
  idempotent?: boolean;
  look(write: RestWrite, inquiry: Inquiry): Promise<WriteFate>;
}

export const NOT_MADE: WriteFate = { kind: "not made" };

export const unknown = (why: string): WriteFate => ({ kind: "unknown", why });

export const made = (status: number, body?: unknown): WriteFate => ({
  kind: "made",
  response:
    body === undefined
      ? { status, headers: {}, body: "" }
      : { status, headers: { "content-type": "application/json; charset=utf-8" }, body: JSON.stringify(body) },
});
