import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { groupCommit, type Write } from "./group-commit.ts";
import { LockSet, type NamedLock } from "./lock-set.ts";
import { explain } from "./postgres-statement.ts";
import { LockBusy, Transaction } from "./postgres-transaction.ts";
import { type Sql, type StoreContext, StoreFailure } from "./sql.ts";

/** A transaction takes on no further write once it is this old or has this many locks, as it keeps them to its end. */
const FULL = { ms: 20, locks: 64 };
/** Well past the time after which a stalled service loses its locks. */
const LONGEST_WAIT_MS = 15_000;
/** The pause is random, so that two services that deadlocked do not meet again. */
const LONGEST_PAUSE_MS = 40;

const NO_LOCKS = new LockSet();

/**
 * Commits one process's writes in order. A write that cannot have a lock is set aside and tried again on another
 * connection, so that it holds up only the later writes that need one of its locks.
 */
class Writer {
  readonly #pool: pg.Pool;
  readonly #context: StoreContext;
  /** Oldest first. */
  readonly #setAside = new Map<Write, { locks: LockSet; givesUpAt: number }>();
  #isRetrying = false;

  constructor(pool: pg.Pool, context: StoreContext) {
    this.#pool = pool;
    this.#context = context;
  }

  async commit(writes: Write[]): Promise<Write[]> {
    try {
      return writes.slice(await this.#transact(writes));
    } catch (error) {
      if (!(error instanceof LockBusy)) throw error;
      this.#setAside.set(error.write, { locks: error.locks, givesUpAt: performance.now() + LONGEST_WAIT_MS });
      if (!this.#isRetrying) void this.#retryAll();
      return writes.filter((write) => write !== error.write);
    }
  }

  /** Commits the first few of the writes, and gives their number. */
  async #transact(writes: Write[]): Promise<number> {
    const transaction = new Transaction(await this.#pool.connect().catch(explain), this.#context);
    const fullAt = performance.now() + FULL.ms;
    const results: unknown[] = [];
    try {
      for (const write of writes) {
        const wanted = this.#setAside.get(write)?.locks ?? NO_LOCKS;
        results.push(await transaction.run(write, wanted, (locks) => this.#mustWait(write, locks)));
        if (performance.now() > fullAt || transaction.locks.size > FULL.locks) break;
      }
      await transaction.commit();
    } catch (error) {
      throw await transaction.rollBack(error);
    }
    for (const [at, result] of results.entries()) writes[at]?.resolve(result);
    return results.length;
  }

  #mustWait(write: Write, locks: NamedLock[]): boolean {
    for (const [earlier, waiting] of this.#setAside) {
      if (earlier === write) break;
      if (waiting.locks.conflictsWith(locks)) return true;
    }
    return false;
  }

  async #retryAll(): Promise<void> {
    this.#isRetrying = true;
    while (this.#setAside.size > 0) {
      await sleep(Math.random() * LONGEST_PAUSE_MS);
      for (const [write, waiting] of [...this.#setAside]) {
        try {
          await this.#transact([write]);
        } catch (error) {
          if (error instanceof LockBusy && performance.now() < waiting.givesUpAt) {
            waiting.locks = error.locks;
            continue;
          }
          write.reject(error instanceof LockBusy ? new StoreFailure(error.message) : error);
        }
        this.#setAside.delete(write);
      }
    }
    this.#isRetrying = false;
  }
}

export const writesOn = (pool: pg.Pool, context: StoreContext): Pick<Sql, "write" | "settled"> => {
  const writer = new Writer(pool, context);
  return groupCommit((writes) => writer.commit(writes));
};
