import { inspect } from "node:util";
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

/** For a command, which reports through its result. */
export const SILENT_LOG: Log = { debug() {}, info() {}, warn() {}, error() {} };

/** Wraps a log so that no secret reaches it, in a message or in any field. */
export const redactingLog = (log: Log, secrets: string[]): Log => {
  const clean = (text: string): string => redactText(text, secrets);
  const cleanValue = (value: unknown): unknown => {
    // `inspect` adds an error's own fields and its causes to the stack.
    if (value instanceof Error) return Object.assign(new Error(clean(value.message)), { stack: clean(inspect(value)) });
    if (typeof value === "string") return clean(value);
    return typeof value === "object" && value !== null ? clean(inspect(value)) : value;
  };
  const method =
    (level: keyof Log): LogMethod =>
    (first: string | object, message: string = "") => {
      if (typeof first === "string") return log[level](clean(first));
      const fields = Object.entries(first).map(([name, value]) => [name, cleanValue(value)]);
      log[level](Object.fromEntries(fields), clean(message));
    };
  return { debug: method("debug"), info: method("info"), warn: method("warn"), error: method("error") };
};
