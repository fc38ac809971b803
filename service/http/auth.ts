import type { Sql } from "../../engine/store/sql.ts";
import { ADMIN, isTokenOf, sameSecret } from "../../engine/store/tokens.ts";
import { type RequestContext, refusal } from "./refuse.ts";

export const bearerOf = (c: RequestContext): string =>
  c.env.incoming.headers.authorization?.match(/^bearer +(\S+)$/i)?.[1] ?? "";

/** What tells the admin from anyone else: the stored sessions and tokens, and `JOUET_ADMIN_TOKEN`. */
export interface Authenticator {
  sql: Sql;
  settings: { adminToken: string | undefined };
}

export const isAdminToken = async ({ settings, sql }: Authenticator, token: string): Promise<boolean> =>
  (settings.adminToken !== undefined && sameSecret(settings.adminToken, token)) || isTokenOf(sql.read, ADMIN, token);

/** A wrong token and an unknown automation or run get this same refusal, so that it does not reveal what exists. */
export const unauthorized = (): Error =>
  refusal(401, "this needs a bearer token that is good for it", { "www-authenticate": "Bearer" });

export const isLocalHost = (host: string): boolean => /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(host);

/** Guards against DNS rebinding: a site can point its own name at this machine, and its page could then read ours. */
export const assertOwnHost = (publicUrl: URL | undefined, c: RequestContext): void => {
  const host = c.env.incoming.headers.host?.toLowerCase().replace(/:\d+$/, "") ?? "";
  if (isLocalHost(host) || host === publicUrl?.hostname) return;
  throw refusal(403, "this Host is neither local nor the one in --public-url");
};
