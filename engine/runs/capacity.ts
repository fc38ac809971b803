import type { Capacity } from "../store/leases.ts";
import type { WorkerPool } from "../workers/pool.ts";
import type { ActiveRun } from "./active-run.ts";

/** Limits on working runs, and on all active runs, waiting ones included. One tenant never gets all of either. */
const MAX_WORKING = 48;
const MAX_WORKING_PER_TENANT = 16;
const MAX_ACTIVE = 4000;
const MAX_ACTIVE_PER_TENANT = 2000;

/** How many more runs may start beside those that are `active`, in all and for each tenant. */
export const capacityLeft = (active: ReadonlySet<ActiveRun>, pool: WorkerPool, isClaiming: boolean): Capacity => {
  const tenants = new Map<string, { working: number; active: number }>();
  let working = 0;
  for (const { run, isWaiting } of active) {
    const tenant = tenants.get(run.tenant) ?? { working: 0, active: 0 };
    tenants.set(run.tenant, { working: tenant.working + Number(!isWaiting), active: tenant.active + 1 });
    working += Number(!isWaiting);
  }
  const left = [...tenants].map(([name, used]): [string, number] => [
    name,
    pool.hasCapacity(name) ? Math.min(MAX_WORKING_PER_TENANT - used.working, MAX_ACTIVE_PER_TENANT - used.active) : 0,
  ]);
  const isOpen = isClaiming && pool.hasCapacity();
  return {
    total: isOpen ? Math.min(MAX_WORKING - working, MAX_ACTIVE - active.size) : 0,
    left: new Map(left),
    each: MAX_WORKING_PER_TENANT,
  };
};
