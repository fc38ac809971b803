import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { Entries } from "./entries.ts";
import type { Query } from "./sql.ts";

export interface StoredToken {
  sha256: string;
  /** Enough to tell which token it is. */
  preview: string;
  created_at: string;
  /** What its automation was called then. */
  name?: string;
}

/** The key of the token that opens everything. No automation can have this name. */
export const ADMIN = "admin";

/** By the automation's key. A token is random, so a plain hash keeps it as safe as a slow one would. */
export const tokens = new Entries<StoredToken>("token");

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
  return (
    timingSafeEqual(digest(token), stored ? Buffer.from(stored.sha256, "hex") : Buffer.alloc(32)) &&
    stored !== undefined
  );
};
