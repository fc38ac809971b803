import { redactText } from "../../runtime/base/text/redact.ts";

interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

/** Where the engine writes what it does. A pino logger is one, and so is Probot's `app.log`. */
export interface Log {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

/** Wraps a log so that no secret reaches it, in a message or in any field. An error becomes plain fields. */
export const redactingLog = (log: Log, secrets: string[]): Log => {
  const redactValue = (_key: string, value: unknown): unknown => {
    if (value instanceof Error) return { type: value.name, message: value.message, stack: value.stack };
    return typeof value === "string" ? redactText(value, secrets) : value;
  };
  const method =
    (level: keyof Log): LogMethod =>
    (first: string | object, message: string = "") =>
      typeof first === "string"
        ? log[level](redactText(first, secrets))
        : log[level](JSON.parse(JSON.stringify(first, redactValue)), redactText(message, secrets));
  return { debug: method("debug"), info: method("info"), warn: method("warn"), error: method("error") };
};
