import { inLanes } from "./lanes.ts";
import type { RunRow } from "./run-row.ts";
import type { Query } from "./sql.ts";

/** Turns a queued run into a recheck, which keeps no gate busy, and which the next event in its lane makes due at once. */
export const markAsRecheck = (query: Query, { seq, lane }: Pick<RunRow, "seq" | "lane">): Promise<unknown> =>
  inLanes(query, lane)(
    "UPDATE runs SET recheck_count = 1 WHERE seq = ? AND status = 'queued' AND recheck_count = 0",
    seq,
  );
