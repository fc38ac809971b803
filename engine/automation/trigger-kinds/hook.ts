import * as z from "zod/mini";
import { triggerKind } from "./kind.ts";

const SessionMoment = z.enum(["session_start", "agent_end", "session_shutdown"]);
/** A moment in the session of a coding agent. */
export type SessionMoment = z.infer<typeof SessionMoment>;

const PERIODS = ["daily", "per_session"] as const;

export const hook = triggerKind({
  schema: z.strictObject({ hook: SessionMoment, once: z.optional(z.enum(PERIODS)) }),
  flags: {
    hook: {
      type: "list",
      placeholder: "MOMENT",
      help: "Fire at an agent's session_start, agent_end or session_shutdown",
    },
    once: { type: "string", choices: PERIODS, help: "Fire on --hook no more often than this" },
  },
  describe: ({ hook, once }) => `hook ${hook}${once ? ` (once ${once.replace("_", " ")})` : ""}`,
  isOperatorOnly: true,
  // The end of a session comes with its transcript.
  isPrivate: ({ hook }) => hook === "session_shutdown",
  firesFrom: "the hooks that `jouet setup claude` installs",
});
