import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, Entries } from "./entries.ts";
import { type ClaimedRun, holdsLease } from "./leases.ts";
import type { Sql } from "./sql.ts";

/** A lock is a run's for as long as the run has its lease, so a crash frees it too. */
const locks = new Entries("lock", is.object({ seq: is.number, owner: is.string, attempts: is.number }), {
  lifeMs: DAY_MS,
});

export const tryLock = (sql: Sql, key: string, run: ClaimedRun): Promise<boolean> =>
  sql.write(async (query) => {
    if (!(await holdsLease(query, run))) return false;
    const { seq, owner, attempts } = run;
    const holder = await locks.get(query, key);
    if (holder && holder.seq !== seq && (await holdsLease(query, holder))) return false;
    await locks.set(query, key, { seq, owner, attempts });
    return true;
  });

export const unlock = (sql: Sql, key: string, { seq, owner, attempts }: ClaimedRun): Promise<void> =>
  sql.write(async (query) => {
    const holder = await locks.get(query, key);
    if (holder?.seq === seq && holder.owner === owner && holder.attempts === attempts) await locks.delete(query, key);
  });
