import type { Result } from "../../engine/store/history.ts";
import type { RunRow } from "../../engine/store/run-row.ts";
import type { Query, Value } from "../../engine/store/sql.ts";

export interface Bucket {
  from: number;
  runs: number;
  failures: number;
}

const FAILED = "status IN ('failed', 'interrupted')";

export const RUN_FILTERS = {
  failed: { label: "Failed", where: FAILED },
  act: { label: "Needs action", where: "status = 'act'" },
  open: { label: "Active", where: "status IN ('queued', 'running')" },
  skipped: { label: "Skipped", where: "status = 'skipped'" },
};

export interface RunSearch {
  key?: string | undefined;
  filter?: keyof typeof RUN_FILTERS | undefined;
  /** A run's `seq`. */
  before?: number | undefined;
}

/** A list is not worth reading a long result for. */
const MOST_GIST_BYTES = 32_768;

/** The last `length` steps of time. One query each walks the index, where GROUP BY would sort every run. */
export const buckets = (query: Query, stepMs: number, length: number): Promise<Bucket[]> => {
  const first = (Math.floor(Date.now() / stepMs) - length + 1) * stepMs;
  return Promise.all(
    Array.from({ length }, async (_, at) => {
      const from = first + at * stepMs;
      const [counts] = await query<Omit<Bucket, "from">>(
        `SELECT count(*) AS runs, count(*) FILTER (WHERE ${FAILED}) AS failures FROM runs
        WHERE queued_at >= ? AND queued_at < ? AND status <> 'skipped'`,
        from,
        from + stepMs,
      );
      return { from, runs: 0, failures: 0, ...counts };
    }),
  );
};

/** Newest first. */
export const searchRuns = (query: Query, { key, filter, before }: RunSearch, most: number): Promise<RunRow[]> => {
  const conditions = ["seq < ?", key && "key = ?", filter && RUN_FILTERS[filter].where].filter(Boolean);
  const values: Value[] = [before ?? Number.MAX_SAFE_INTEGER, ...(key ? [key] : []), most];
  return query(`SELECT * FROM runs WHERE ${conditions.join(" AND ")} ORDER BY seq DESC LIMIT ?`, ...values);
};

export const shortOutput = async (query: Query, { seq }: RunRow): Promise<string> => {
  const [row] = await query<{ value: string }>(
    "SELECT value FROM run_parts WHERE seq = ? AND name = 'result' AND octet_length(value) <= ?",
    seq,
    MOST_GIST_BYTES,
  );
  return (row && (JSON.parse(row.value) as Result).output) ?? "";
};
