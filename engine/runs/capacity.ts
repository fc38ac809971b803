import type { Capacity } from "../store/leases.ts";
import type { WorkerPool } from "../workers/pool.ts";
import type { ActiveRun } from "./active-run.ts";

/** Limits on working runs, and on all active runs, waiting ones included. */
const MAX_WORKING = 128;
const MAX_WORKING_PER_TENANT = 16;
const MAX_ACTIVE = 4000;

/**
 * A tenant may work on a sixth as many runs as there are free slots. Its limit so falls as the slots fill, and busy
 * tenants leave some for one that has nothing running.
 */
const FREE_SLOTS_PER_RUN = 6;
/** The limits are worked out before a claim, so one claim must not fill the slots. */
const SHARE_OF_ONE_CLAIM = 1 / 3;

/** How many more runs may start beside those that are `active`, in all and for each tenant. */
export const capacityLeft = (active: ReadonlySet<ActiveRun>, pool: WorkerPool, isClaiming: boolean): Capacity => {
  const tenants = new Map<string, { working: number; active: number }>();
  let working = 0;
  for (const { run, isWaiting } of active) {
    const tenant = tenants.get(run.tenant) ?? { working: 0, active: 0 };
    tenants.set(run.tenant, { working: tenant.working + Number(!isWaiting), active: tenant.active + 1 });
    working += Number(!isWaiting);
  }
  const [freeWorking, freeActive] = [MAX_WORKING - working, MAX_ACTIVE - active.size];
  const each = Math.max(1, Math.min(MAX_WORKING_PER_TENANT, Math.floor(freeWorking / FREE_SLOTS_PER_RUN)));
  const left = [...tenants].map(([name, used]): [string, number] => [
    name,
    // A tenant leaves as many places for active runs free as it holds.
    pool.hasCapacity(name) ? Math.min(each - used.working, Math.floor((freeActive - used.active) / 2)) : 0,
  ]);
  const isOpen = isClaiming && pool.hasCapacity();
  return {
    total: isOpen ? Math.min(Math.ceil(freeWorking * SHARE_OF_ONE_CLAIM), freeActive) : 0,
    left: new Map(left),
    each,
  };
};
