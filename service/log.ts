import { type Logger, pino } from "pino";
import { redactText, secretsIn } from "../runtime/text/redact.ts";
import type { Settings } from "./settings.ts";

export type { Logger };

/** JSON lines on standard output. Every line is searched for secrets, whoever wrote it. */
export const createLog = ({ env, webhookSecret = "" }: Settings): Logger => {
  const secrets = [...secretsIn(env), webhookSecret];
  const level = env.LOG_LEVEL?.toLowerCase() || "info";
  return pino({ level, base: null, hooks: { streamWrite: (line) => redactText(line, secrets) } });
};
