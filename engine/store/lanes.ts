import { OPEN } from "./run-row.ts";
import { inParts, type Query, type Value, valueRows } from "./sql.ts";

// Whatever adds a run to a lane, ends one there or puts one back holds the lane's lock. A claim holds only the row's,
// so that it can skip what is locked. So a write that relies on a queued run staying queued reads it `FOR UPDATE`.

/** Locks the lanes, and gives the query for statements about their runs. */
export const inLanes = (query: Query, ...lanes: string[]): Query =>
  query.locking(...lanes.map((lane) => ["lane", lane] as const));

/** Whether one of the lane's open runs meets an SQL condition. */
export const laneHas = async (query: Query, lane: string, where: string, ...values: Value[]): Promise<boolean> => {
  const text = `SELECT 1 FROM runs WHERE lane = ? AND ${OPEN} AND ${where} LIMIT 1`;
  return (await inLanes(query, lane)(text, lane, ...values)).length > 0;
};

export const hasQueuedRun = (query: Query, lane: string): Promise<boolean> => laneHas(query, lane, "status = 'queued'");

/**
 * Lets each lane's oldest queued run be claimed, unless one is running there.
 * A run that another service is claiming just now is marked already, so this leaves it alone.
 */
export const advance = async (query: Query, ...lanes: string[]): Promise<void> => {
  const inLane = `FROM runs WHERE lane = lanes.column1 AND ${OPEN}`;
  for (const some of inParts(lanes)) {
    await inLanes(query, ...some)(
      `UPDATE runs SET is_claimable = 1 WHERE is_claimable = 0 AND seq IN (
        SELECT (SELECT seq ${inLane} AND status = 'queued' ORDER BY seq LIMIT 1)
        FROM (VALUES ${valueRows(some, "?")}) AS lanes WHERE NOT EXISTS (SELECT 1 ${inLane} AND status = 'running')
      )`,
      ...some,
    );
  }
};
