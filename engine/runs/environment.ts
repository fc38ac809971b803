import type { Env } from "../../runtime/base/host.ts";
import { withoutTokens } from "../../runtime/github/api/tokens.ts";
import { AGENT_RUN } from "../../runtime/workspace/agent/recursion.ts";
import type { Automation } from "../automation/automation.ts";
import { type EngineSettings, SECRET_VARIABLES } from "../settings/settings.ts";

/** What a program needs to start at all. */
const BASICS = [
  "PATH",
  "HOME",
  "USER",
  "SHELL",
  "LANG",
  "TZ",
  "TMPDIR",
  "XDG_CONFIG_HOME",
  "XDG_STATE_HOME",
  "XDG_CACHE_HOME",
  "XDG_DATA_HOME",
];

/** A repository's run gets no variable. The operator's gets those it names, and never a token or a secret of the service's. */
export const environmentOf = ({ env }: Pick<EngineSettings, "env">, { home, env: named = [] }: Automation): Env => {
  if (home) return {};
  const names = [...BASICS, AGENT_RUN, ...named].filter(
    (name) => env[name] !== undefined && !SECRET_VARIABLES.includes(name),
  );
  const chosen = withoutTokens(
    env,
    SECRET_VARIABLES.flatMap((name) => env[name] ?? []),
  );
  return Object.fromEntries(names.flatMap((name) => (name in chosen ? [[name, env[name]]] : [])));
};
