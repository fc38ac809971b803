import { createHash, randomBytes } from "node:crypto";
import * as is from "../../runtime/github/api/shape.ts";
import { DISPOSABLE, Entries, MINUTE_MS } from "./entries.ts";
import type { Query, Sql } from "./sql.ts";

export const SESSION_MS = 12 * 60 * MINUTE_MS;

/** The dashboard's sign-in codes and sessions, by the hash of each secret, so that a copy of the store opens nothing. */
const codes = new Entries("sign-in", is.boolean, { ...DISPOSABLE, lifeMs: 5 * MINUTE_MS });
const sessions = new Entries("session", is.boolean, { ...DISPOSABLE, lifeMs: SESSION_MS });

/** By origin: when a service last said that its dashboard is there. */
export const dashboardOrigins = new Entries("origin", is.number, { ...DISPOSABLE, lifeMs: 3 * MINUTE_MS });

const hash = (secret: string): string => createHash("sha256").update(secret).digest("hex");

/** A session is found only under the JOUET_ADMIN_TOKEN that it began under. */
const keyOf = (secret: string, adminToken = ""): string => hash(JSON.stringify([secret, adminToken]));

const issue = async (query: Query, kind: Entries<boolean>, adminToken?: string): Promise<string> => {
  const secret = randomBytes(32).toString("base64url");
  await kind.set(query, keyOf(secret, adminToken), true);
  return secret;
};

export const makeCode = (sql: Sql): Promise<string> => sql.write((query) => issue(query, codes));

export const isCode = async (query: Query, code: string): Promise<boolean> =>
  (await codes.get(query, keyOf(code))) === true;

/** Spends a code, and gives the session that it bought. A wrong one never gets to hold up the store's writes. */
export const redeem = async (sql: Sql, code: string, adminToken?: string): Promise<string | undefined> => {
  if (!(await isCode(sql.read, code))) return undefined;
  return sql.write(async (query) => {
    if (!(await isCode(query, code))) return undefined;
    await codes.delete(query, keyOf(code));
    return issue(query, sessions, adminToken);
  });
};

export const isSession = async (sql: Sql, session: string, adminToken: string | undefined): Promise<boolean> =>
  (await sessions.get(sql.read, keyOf(session, adminToken))) === true;

export const endSession = (sql: Sql, session: string, adminToken: string | undefined): Promise<void> =>
  sql.write((query) => sessions.delete(query, keyOf(session, adminToken)));

/** Ends every session, and every sign-in link that has not been used. */
export const endAllSessions = async (query: Query): Promise<void> => {
  for (const kind of [codes, sessions]) await kind.deleteAll(query);
};

/** What a session's forms carry. Another site can have the cookie sent, but cannot read this. */
export const formTokenOf = (session: string): string => hash(`form ${session}`);
