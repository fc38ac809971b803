import { OPEN, type RunRow, runRowError } from "./run-row.ts";
import type { Query } from "./sql.ts";

const CONDITIONS = {
  failed: "status IN ('failed', 'interrupted')",
  act: "status = 'act'",
  open: OPEN,
  skipped: "status = 'skipped'",
};
export type RunFilter = keyof typeof CONDITIONS;

export interface RunSearch {
  /** An automation's key. */
  key?: string | undefined;
  filter?: RunFilter | undefined;
  /** A run's `seq`. */
  before?: number | undefined;
}

/** Newest first. A damaged row is left out with a warning. */
export const searchRuns = async (query: Query, { key, filter, before }: RunSearch, most: number): Promise<RunRow[]> => {
  const keys = key === undefined ? [] : [key];
  const conditions = ["seq < ?", keys.length > 0 && "automation_key = ?", filter && CONDITIONS[filter]].filter(Boolean);
  const rows = await query<RunRow>(
    `SELECT * FROM runs WHERE ${conditions.join(" AND ")} ORDER BY seq DESC LIMIT ?`,
    ...[before ?? Number.MAX_SAFE_INTEGER, ...keys, most],
  );
  return rows.filter((run) => {
    const error = runRowError(run);
    if (error) query.warn(error.message);
    return !error;
  });
};

/** How many runs were queued in one step of time, skipped ones apart. */
export interface RunCounts {
  from: number;
  runs: number;
  failures: number;
}

/** Counts the last `length` steps. One query for each walks the index, where GROUP BY would sort every run. */
export const countRunsByTime = (query: Query, stepMs: number, length: number): Promise<RunCounts[]> => {
  const first = (Math.floor(query.clock.now() / stepMs) - length + 1) * stepMs;
  return Promise.all(
    Array.from({ length }, async (_, at) => {
      const from = first + at * stepMs;
      const [counts] = await query<Omit<RunCounts, "from">>(
        `SELECT count(*) AS runs, count(*) FILTER (WHERE ${CONDITIONS.failed}) AS failures FROM runs
        WHERE queued_at >= ? AND queued_at < ? AND status <> 'skipped'`,
        ...[from, from + stepMs],
      );
      return { from, runs: 0, failures: 0, ...counts };
    }),
  );
};
