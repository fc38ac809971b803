import { type Logger, pino } from "pino";
import type { Settings } from "../engine/settings.ts";
import { redactText } from "../runtime/base/text/redact.ts";

export type { Logger };

/** JSON lines on standard output. Every line is searched for secrets, whoever wrote it. */
export const createLog = ({ secrets, logLevel: level }: Settings): Logger =>
  pino({ level, base: null, hooks: { streamWrite: (line) => redactText(line, secrets) } });
