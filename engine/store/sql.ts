import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";

export type Value = string | number | Buffer | null;

/** The database is full, busy or out of reach. No statement is at fault, so the work can be done again later. */
export class StoreFailure extends JouetError {
  readonly why: string;

  constructor(why: string) {
    super("failed", `cannot use the store: ${why}`, { fatal: true });
    this.why = why;
  }
}

/**
 * Runs one statement, with `?` for each value. The SQL is what SQLite and Postgres both take, and a number is whole.
 * `now_ms()` is the time by the database's clock, on which all services agree.
 */
export type Execute = <Row = never>(text: string, ...values: Value[]) => Promise<Row[]>;

/** What a store is opened with. */
export interface StoreContext {
  /** The clock by which the store dates and expires what it keeps. */
  readonly clock: Clock;
  /** Reports an unreadable value that was stepped over. */
  warn(message: string): void;
}

/** A connection or a transaction, as the store's functions take it. */
export type Query = Execute & StoreContext;

export const withContext = (context: StoreContext, execute: Execute): Query => Object.assign(execute, context);

/** What the store needs of a database. */
export interface Sql {
  readonly clock: Clock;
  read: Query;
  /**
   * Runs `work` alone and whole, across all services, and resolves once it is on disk.
   * It must wait for nothing but its queries, and may be run again if a transaction that it shared fails.
   */
  write<T>(work: (query: Query) => Promise<T>): Promise<T>;
  /** Tells every service on a database that takes several. It may be lost, so it only ever hastens things. */
  broadcast?(message: string): void;
  /** Makes this process a service on the database, or throws if it takes no more. */
  serve(onMessage: (message: string) => void): Promise<{ isAlone: boolean }>;
  hasService(): Promise<boolean>;
  close(): Promise<void>;
}

interface Waiting {
  work(query: Query): Promise<unknown>;
  resolve(value: never): void;
  reject(error: unknown): void;
}

const MOST_IN_A_COMMIT = 500;

/** Writes that arrive together share one transaction, and so one flush to disk. */
export const groupCommit = (transaction: Sql["write"]): Sql["write"] => {
  const waiting: Waiting[] = [];
  let isFlushing = false;

  const commit = async (batch: Waiting[]): Promise<void> => {
    try {
      const results = await transaction(async (query) => {
        const values: unknown[] = [];
        for (const { work } of batch) values.push(await work(query));
        return values;
      });
      for (const [at, { resolve }] of batch.entries()) resolve(results[at] as never);
    } catch (error) {
      // One write's fault must not fail the others. But a commit that got no answer may have been made.
      if (batch.length > 1 && !(error instanceof StoreFailure)) for (const alone of batch) await commit([alone]);
      else for (const { reject } of batch) reject(error);
    }
  };

  const flush = async (): Promise<void> => {
    await commit(waiting.splice(0, MOST_IN_A_COMMIT));
    isFlushing = waiting.length > 0;
    if (isFlushing) setImmediate(flush);
  };

  return (work) =>
    new Promise((resolve, reject) => {
      waiting.push({ work, resolve, reject });
      if (!isFlushing) setImmediate(flush);
      isFlushing = true;
    });
};

/** Throws if the database does not answer. */
export const assertReachable = (sql: Sql): Promise<unknown> => sql.read("SELECT 1");
