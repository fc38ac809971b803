import type pg from "pg";
import type { Write } from "./group-commit.ts";
import { LockSet, type NamedLock, nameOf } from "./lock-set.ts";
import { explain, isLockFailure, numbered } from "./postgres-statement.ts";
import { type Execute, type Lock, type Query, type StoreContext, StoreFailure } from "./sql.ts";

/** A write could not have a lock soon enough, and its transaction was rolled back. */
export class LockBusy extends Error {
  readonly write: Write;
  /** What the write had asked for by then. */
  readonly locks: LockSet;

  constructor(write: Write, locks: LockSet) {
    super("another transaction holds a lock");
    this.write = write;
    this.locks = locks;
  }
}

/** The limit on a wait for a lock also ends a deadlock, which Postgres would look for only after a second. */
const LOCK_WAIT_MS = 100;

/**
 * Whatever the server's defaults: each statement sees what the last holder of a lock wrote, a commit is on disk,
 * and a service that freezes or is cut off with locks in hand loses them long before the others' leases end.
 */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;
  SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = ${LOCK_WAIT_MS}`;

/** A row lock cannot guard a row that does not exist yet, so a lock's name is hashed to the key of an advisory lock. */
const TAKE_LOCKS = `SELECT count(CASE WHEN is_exclusive THEN pg_advisory_xact_lock(hashtextextended(name, 0))
  ELSE pg_advisory_xact_lock_shared(hashtextextended(name, 0)) END)
  FROM unnest(CAST(? AS TEXT[]), CAST(? AS BOOLEAN[])) AS locks (name, is_exclusive)`;

const TRY_LOCKS =
  "SELECT name FROM unnest(CAST(? AS TEXT[])) AS name WHERE NOT pg_try_advisory_xact_lock(hashtextextended(name, 0))";

const GIVES_NO_ROWS = /^\s*(INSERT|UPDATE|DELETE)\b(?![\s\S]*\bRETURNING\b)/;
/** A statement's time limit runs from when it is sent, so a long write must not get far ahead of the database. */
const MOST_UNANSWERED = 200;

/** One transaction on a pipelined connection. Only a statement that gives rows costs a round trip. */
export class Transaction {
  readonly locks = new LockSet();
  readonly #client: pg.PoolClient;
  readonly #context: StoreContext;
  /** The first failure. Nothing is sent after it, and it stands for the refusals of what was already on its way. */
  #failure: unknown;
  #unanswered = 0;

  constructor(client: pg.PoolClient, context: StoreContext) {
    this.#client = client;
    this.#context = context;
    this.#send(BEGIN).catch(() => {});
  }

  /**
   * Runs a write's work. `wanted` is what an earlier try asked for. Taking it all first, in order, avoids a second
   * deadlock. `mustWait` says whether an earlier write of this process is still waiting for any of some locks.
   */
  async run(write: Write, wanted: LockSet, mustWait: (locks: NamedLock[]) => boolean): Promise<unknown> {
    const own = new LockSet();
    const busy = (): LockBusy => new LockBusy(write, own);
    const take = (add: (set: LockSet) => NamedLock[]): void => {
      if (mustWait(add(own))) this.#failure ??= busy();
      const locks = add(this.locks);
      const columns = [locks.map(([name]) => name), locks.map(([, isExclusive]) => isExclusive)];
      if (locks.length > 0) this.#send(TAKE_LOCKS, columns, busy).catch(() => {});
    };

    const execute: Execute = async (text, ...values) => {
      const answer = this.#send(text, values, busy);
      if (!GIVES_NO_ROWS.test(text) || this.#unanswered > MOST_UNANSWERED) return (await answer).rows;
      answer.catch(() => {});
      return [];
    };
    const executeAlone: Execute = (text, ...values) => {
      take((set) => set.add("whole store"));
      return execute(text, ...values);
    };
    const locking = (...locks: Lock[]): Query => {
      take((set) => set.add(locks));
      return narrow;
    };
    const tryLocking = async (...locks: Lock[]): Promise<Lock[]> => {
      const { rows } = await this.#send(TRY_LOCKS, [locks.map(nameOf)]);
      const taken = new Set(rows.map(({ name }) => name));
      return locks.filter((lock) => taken.has(nameOf(lock)) || mustWait([[nameOf(lock), true]]));
    };
    const narrow: Query = Object.assign(execute, this.#context, { locking, tryLocking });

    take((set) => set.addAll(wanted));
    const result = await write.work(Object.assign(executeAlone, this.#context, { locking, tryLocking }));
    if (this.#failure) throw this.#failure;
    return result;
  }

  async commit(): Promise<void> {
    const { command } = await this.#send("COMMIT");
    // After a failed statement, Postgres answers a commit by rolling back.
    if (command !== "COMMIT") throw this.#failure ?? new Error("the transaction was rolled back");
    this.#failure = new Error("the transaction has ended");
    this.#client.release();
  }

  /** Gives the error that the transaction should fail with. */
  async rollBack(error: unknown): Promise<unknown> {
    this.#failure ??= error;
    // Ending the connection rolls back too, and needs no answer from a server that may be gone.
    const isUsable =
      !(this.#failure instanceof StoreFailure) && (await this.#client.query("ROLLBACK").catch(() => false));
    this.#client.release(!isUsable);
    return this.#failure;
  }

  async #send(text: string, values: unknown[] = [], busy?: () => LockBusy): Promise<pg.QueryResult> {
    if (this.#failure) throw this.#failure;
    // The statements of one turn leave in one packet.
    const { stream } = this.#client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    this.#unanswered++;
    return this.#client
      .query(numbered(text), values)
      .finally(() => this.#unanswered--)
      .catch((error: unknown) => {
        if (busy && isLockFailure(error)) this.#failure ??= busy();
        return explain(error);
      })
      .catch((error: unknown) => {
        this.#failure ??= error;
        throw this.#failure;
      });
  }
}
