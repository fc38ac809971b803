import { MOST_IN_A_STATEMENT, type Query, type Sql, StoreFailure } from "./sql.ts";

/** A call of `Sql.write` that has not settled. */
export interface Write {
  work(query: Query): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** Runs some or all of the writes in one transaction and resolves them. Gives those that it has left for the next. */
export type Commit = (writes: Write[]) => Promise<Write[]>;

const MOST_IN_A_COMMIT = 500;

/** One write's fault must not fail the others. But a commit that got no answer may have been made, and is not repeated. */
const shouldTryEachAlone = (error: unknown, together: unknown[]): boolean =>
  together.length > 1 && !(error instanceof StoreFailure);

/** Writes that arrive together share one transaction, and so one flush to disk. */
export const groupCommit = (commit: Commit): Pick<Sql, "write" | "settled"> => {
  const waiting: Write[] = [];
  const unsettled = new Set<Promise<unknown>>();
  let isFlushing = false;

  const commitOrReject: Commit = (writes) =>
    commit(writes).catch(async (error: unknown) => {
      if (shouldTryEachAlone(error, writes)) for (const alone of writes) await commitOrReject([alone]);
      else for (const { reject } of writes) reject(error);
      return [];
    });

  const flush = async (): Promise<void> => {
    waiting.unshift(...(await commitOrReject(waiting.splice(0, MOST_IN_A_COMMIT))));
    isFlushing = waiting.length > 0;
    if (isFlushing) setImmediate(flush);
  };

  return {
    write<T>(work: (query: Query) => Promise<T>) {
      const result = new Promise<T>((resolve, reject) => waiting.push({ work, resolve, reject }));
      const forget = (): boolean => unsettled.delete(result);
      unsettled.add(result);
      result.then(forget, forget);
      if (!isFlushing) setImmediate(flush);
      isFlushing = true;
      return result;
    },
    settled: async () => void (await Promise.allSettled(unsettled)),
  };
};

/**
 * Gives a function that stores one item. The items that arrive before their write begins are given to `work` together,
 * so that a few statements serve them all. `work` gives a result for each, in order.
 */
export const batched = <Item, Result>(
  work: (query: Query, items: Item[]) => Promise<Result[]>,
): ((sql: Sql, item: Item) => Promise<Result>) => {
  interface Batch {
    items: Item[];
    results: Promise<Result[]>;
  }
  const filling = new WeakMap<Sql, Batch>();

  const begin = (sql: Sql): Batch => {
    const items: Item[] = [];
    const close = (): boolean => filling.get(sql)?.items === items && filling.delete(sql);
    const results = sql.write((query) => {
      close();
      return work(query, items);
    });
    // The write can fail before its work begins.
    results.catch(close);
    const batch = { items, results };
    filling.set(sql, batch);
    return batch;
  };

  return async (sql, item) => {
    const open = filling.get(sql);
    // An item may need two keys, and a statement should hold them all.
    const { items, results } = open && open.items.length < MOST_IN_A_STATEMENT / 2 ? open : begin(sql);
    const at = items.push(item) - 1;
    try {
      return (await results)[at] as Result;
    } catch (error) {
      if (!shouldTryEachAlone(error, items)) throw error;
      return (await sql.write((query) => work(query, [item])))[0] as Result;
    }
  };
};
