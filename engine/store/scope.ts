import type { Env } from "../../runtime/base/host.ts";
import { type EngineSettings, readSettings } from "../settings/settings.ts";
import { Entries } from "./entries.ts";
import type { Sql } from "./sql.ts";

/** Whose repositories are served, and what their routines may do. */
type Scope = Pick<EngineSettings, "owners" | "allowed" | "allowedHosts">;

const lastScope = new Entries<Scope>("service scope");

export const saveScope = (sql: Sql, { owners, allowed, allowedHosts }: EngineSettings): Promise<void> =>
  sql.write((query) => lastScope.set(query, "", { owners, allowed, allowedHosts }));

/**
 * The settings of a command that runs automations itself. Where no variable says otherwise, it has the scope of the
 * service that started last: without that service's `--owner` it would not see a repository's gates.
 */
export const commandSettings = async (sql: Sql, env: Env): Promise<EngineSettings> => {
  const own = readSettings(env);
  const last = await lastScope.get(sql.read, "");
  if (!last) return own;
  const { allowed, allowedHosts } = env.JOUET_ALLOW || env.JOUET_ALLOW_HOSTS ? own : last;
  return { ...own, owners: env.JOUET_OWNERS ? own.owners : last.owners, allowed, allowedHosts };
};
