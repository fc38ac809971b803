import pg from "pg";
import { messageOf } from "../../runtime/base/errors.ts";
import { StoreFailure } from "./sql.ts";

/** Bad data, a broken constraint, bad SQL, or a value past a limit. Any other error is about the database. */
const STATEMENT_FAULT = /^(22|23|42(?!501)|54)/;

/** Throws a driver's error as ours. Only the message is kept: pg's errors can hold the connection, and so its password. */
export const explain = (error: unknown): never => {
  if (error instanceof pg.DatabaseError && STATEMENT_FAULT.test(error.code ?? "")) throw new Error(error.message);
  throw new StoreFailure(messageOf(error instanceof AggregateError ? error.errors[0] : error));
};

/** Whether a statement gave up waiting for a lock, or was chosen to end a deadlock. */
export const isLockFailure = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && ["55P03", "40P01"].includes(error.code ?? "");

/** Turns each `?` into Postgres's `$1`, `$2` and so on. */
export const numbered = (text: string): string => {
  let count = 0;
  return text.replaceAll("?", () => `$${++count}`);
};
