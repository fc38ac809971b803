import { isAbsolute, join } from "node:path";
import type { Env } from "./host.ts";

export interface Directories {
  /** This and `state` are absent for a user with no home. */
  config: string | undefined;
  state: string | undefined;
  cache: string | undefined;
  logs: string;
  system: string;
}

export const homeOf = (env: Env): string | undefined => env.HOME || env.USERPROFILE;

const underXdg = (env: Env, variable: string, fallback: string): string | undefined => {
  const given = env[variable];
  if (given && isAbsolute(given)) return join(given, "jouet");
  const home = homeOf(env);
  return home && join(home, fallback, "jouet");
};

export const findDirectories = (env: Env): Directories => {
  const state = underXdg(env, "XDG_STATE_HOME", ".local/state");
  return {
    config: underXdg(env, "XDG_CONFIG_HOME", ".config"),
    state,
    cache: underXdg(env, "XDG_CACHE_HOME", ".cache"),
    logs: env.JOUET_LOG_DIR || join(state ?? join(process.getBuiltinModule("node:os").tmpdir(), "jouet"), "logs"),
    system: env.JOUET_SYSTEM_DIR || (env.ProgramData ? join(env.ProgramData, "jouet") : "/etc/jouet"),
  };
};
