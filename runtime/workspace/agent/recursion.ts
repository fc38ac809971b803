import { JouetError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";

/** Set for an agent, and so for all that it starts, to the name of the automation or routine that asked it. */
export const AGENT_RUN = "JOUET_AGENT_RUN";

/** `what` is something that would let an agent's run lead to another. */
export const assertOutsideAgent = (env: Env, what: string): void => {
  if (!env[AGENT_RUN]) return;
  throw new JouetError("precondition", `an agent that ${env[AGENT_RUN]} started cannot ${what}`, {
    hint: "it could go on without end; do the work in this run",
  });
};
