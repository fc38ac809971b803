import type { Sql } from "./sql.ts";

export interface Retention {
  ms: number;
  bytes: number;
}

/** The size of a run's row and its indexes, beside what `size_bytes` counts. */
const ROW_BYTES = 600;
/** How many rows one transaction deletes: few enough that no webhook waits long behind it. */
const BATCH = 200;

/** Drops what has expired, and the oldest finished runs while history is too old or too large. */
export const prune = async (sql: Sql, { ms, bytes }: Retention): Promise<void> => {
  const expired =
    "DELETE FROM entries WHERE key IN (SELECT key FROM entries WHERE expires_at < ? LIMIT ?) RETURNING key";
  while ((await sql.write((query) => query(expired, sql.clock.now(), BATCH))).length === BATCH);

  const [total] = await sql.read<{ size: number }>(
    `SELECT CAST(coalesce(sum(size_bytes + ${ROW_BYTES}), 0) AS BIGINT) AS size FROM runs`,
  );
  for (let excess = (total?.size ?? 0) - bytes; ; ) {
    const oldest = await sql.read<{ seq: number; size_bytes: number; queued_at: number }>(
      "SELECT seq, size_bytes, queued_at FROM runs WHERE status NOT IN ('queued', 'running') ORDER BY seq LIMIT ?",
      BATCH,
    );
    const doomed = oldest.filter((run) => {
      const goes = excess > 0 || run.queued_at < sql.clock.now() - ms;
      if (goes) excess -= run.size_bytes + ROW_BYTES;
      return goes;
    });
    await sql.write(async (query) => {
      for (const { seq } of doomed) {
        for (const table of ["runs", "run_parts", "writes"]) await query(`DELETE FROM ${table} WHERE seq = ?`, seq);
      }
    });
    if (doomed.length < BATCH) return;
  }
};
