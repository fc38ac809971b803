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

/** By default `inspect` cuts long strings off and splits them at line ends, and a secret in pieces would not be found. */
const WHOLE_STRINGS = { maxStringLength: Infinity, breakLength: Infinity };

/** Wraps a log so that no secret reaches it, in a message or in any field. */
export const redactingLog = (log: Log, secrets: string[]): Log => {
  const clean = (text: string): string => redactText(text, secrets);
  const cleanValue = (value: unknown): unknown => {
    if (typeof value === "string") return clean(value);
    if (typeof value !== "object" || value === null) return value;
    // `inspect` adds an error's own fields and its causes to the stack.
    const text = clean(inspect(value, WHOLE_STRINGS));
    return value instanceof Error ? Object.assign(new Error(clean(value.message)), { stack: text }) : text;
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
