import type { Env } from "../../runtime/base/host.ts";
import { type EngineSettings, readSettings } from "../settings/settings.ts";
import { lastScope } from "../store/scope.ts";
import type { Sql } from "../store/sql.ts";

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
