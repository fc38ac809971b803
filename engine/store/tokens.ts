import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import * as is from "../../runtime/github/api/shape.ts";
import { DISPOSABLE, Entries } from "./entries.ts";
import type { Infer } from "./format.ts";
import type { Query } from "./sql.ts";

const StoredToken = is.object({
  sha256: is.string,
  /** Enough to tell which token it is. */
  preview: is.string,
  created_at: is.string,
  /** What its automation was called then. */
  name: is.optional(is.string),
});
export type StoredToken = Infer<typeof StoredToken>;

/** The key of the token that opens everything. No automation can have this name. */
export const ADMIN = "admin";

/**
 * By the automation's key. A token is random, so a plain hash keeps it as safe as a slow one would.
 * An unreadable entry counts as no token: it opens nothing, and a new one can be made.
 */
export const tokens = new Entries("token", StoredToken, DISPOSABLE);

const digest = (token: string): Buffer => createHash("sha256").update(token).digest();

export const makeToken = (now: number): { token: string; stored: StoredToken } => {
  const token = `jouet_${randomBytes(32).toString("base64url")}`;
  return {
    token,
    stored: {
      sha256: digest(token).toString("hex"),
      preview: token.slice(0, 10),
      created_at: new Date(now).toISOString(),
    },
  };
};

export const sameSecret = (a: string, b: string): boolean => timingSafeEqual(digest(a), digest(b));

export const isTokenOf = async (query: Query, key: string, token: string): Promise<boolean> => {
  const stored = await tokens.get(query, key);
  return sameSecret(digest(token).toString("hex"), stored?.sha256 ?? "");
};
