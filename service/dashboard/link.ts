import { type Background, coalesced, repeat } from "../../engine/background/chore.ts";
import { MINUTE_MS } from "../../engine/store/entries.ts";
import { withStore } from "../../engine/store/open.ts";
import { dashboardOrigins, makeCode } from "../../engine/store/sessions.ts";
import type { Sql } from "../../engine/store/sql.ts";
import type { Env } from "../../runtime/base/host.ts";
import type { ServiceSettings } from "../settings/settings.ts";
import { readServiceSettings, type ServeFlags } from "../settings/settings.ts";

const linkTo = async (sql: Sql, origin: string): Promise<string> => `${origin}/sign-in?code=${await makeCode(sql)}`;

/** Tells other processes where the dashboard is, and prints a link to it if one was asked for. */
export const announceDashboard = async (
  background: Background,
  sql: Sql,
  settings: ServiceSettings,
  listeningAt: string,
): Promise<void> => {
  const origin = settings.publicUrl?.origin ?? listeningAt.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//127.0.0.1:");
  const note = (): Promise<void> => sql.write((query) => dashboardOrigins.set(query, origin, query.clock.now()));
  await note();
  repeat(background, MINUTE_MS, coalesced(background, "noting the dashboard's address", note));
  // Standard output is the log, which is often kept.
  if (settings.signIn) process.stderr.write(`Sign in within five minutes: ${await linkTo(sql, origin)}\n`);
};

/** A link to a service that is running on the store, if one is. Of several, `--public-url` or `--port` chooses. */
export const linkToRunning = async (env: Env, flags: ServeFlags): Promise<string | undefined> => {
  const { publicUrl, port } = readServiceSettings(env, flags);
  return withStore(env, async (sql) => {
    if (!(await sql.hasService())) return undefined;
    const known = [...(await dashboardOrigins.all(sql.read))].sort(([, a], [, b]) => b - a).map(([origin]) => origin);
    // Where a store takes only one service, any other origin is one that has stopped.
    const asked = sql.broadcast && known.find((origin) => origin.endsWith(`:${port}`));
    return linkTo(sql, publicUrl?.origin ?? asked ?? known[0] ?? `http://127.0.0.1:${port}`);
  });
};
