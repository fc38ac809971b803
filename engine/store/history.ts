import { getPart, type RunRow, type Status } from "./run-row.ts";
import type { Query, Sql } from "./sql.ts";

export interface Write {
  at: string;
  entry: string;
  /** GitHub's answer. Absent if the run ended before one came, so the write may or may not have been made. */
  outcome: string | undefined;
}

export interface Result {
  output?: string | undefined;
  json?: unknown;
}

/** A run as the API and `jouet automation runs` show it. */
export interface RunView extends Result {
  id: string;
  automation: string;
  trigger: string;
  status: Status;
  reason: string | undefined;
  exit_code: number | undefined;
  started_at: string | undefined;
  duration_ms: number | undefined;
  queued_at: string;
  repo: string | undefined;
  pr: number | undefined;
  /** Set where several fires were joined into it. */
  fires: number | undefined;
  late: true | undefined;
  missed: number | undefined;
  writes: Write[] | undefined;
}

const iso = (ms: number): string => new Date(ms).toISOString();

export const isOver = ({ status }: { status: Status }): boolean => status !== "queued" && status !== "running";

export const viewOf = async (query: Query, run: RunRow): Promise<RunView> => {
  const { output, json } = (await getPart<Result>(query, run.seq, "result")) ?? {};
  const writes = await query<{ at: number; entry: string; outcome: string | null }>(
    "SELECT at, entry, outcome FROM writes WHERE seq = ? ORDER BY id",
    run.seq,
  );
  return {
    id: run.id,
    automation: run.automation,
    trigger: run.trigger_kind,
    status: run.status,
    reason: run.reason ?? undefined,
    exit_code: run.exit_code ?? undefined,
    output,
    json,
    started_at: run.started_at === null ? undefined : iso(run.started_at),
    duration_ms: run.duration_ms ?? undefined,
    queued_at: iso(run.queued_at),
    repo: run.repo ?? undefined,
    pr: run.pr ?? undefined,
    fires: run.fires > 1 ? run.fires : undefined,
    late: run.missed === null ? undefined : true,
    missed: run.missed ?? undefined,
    writes:
      writes.length > 0
        ? writes.map(({ at, entry, outcome }) => ({ at: iso(at), entry, outcome: outcome ?? undefined }))
        : undefined,
  };
};

export const findRun = async (query: Query, id: string): Promise<RunRow | undefined> =>
  /^[\w-]{1,64}$/.test(id) ? (await query<RunRow>("SELECT * FROM runs WHERE id = ?", id))[0] : undefined;

/** Newest first: one automation's, or everyone's. */
export const recentRuns = (query: Query, key: string | undefined, most: number): Promise<RunRow[]> =>
  key === undefined
    ? query("SELECT * FROM runs ORDER BY seq DESC LIMIT ?", most)
    : query("SELECT * FROM runs WHERE key = ? ORDER BY seq DESC LIMIT ?", key, most);

export const openRunCounts = (sql: Sql): Promise<{ status: Status; count: number }[]> =>
  sql.read("SELECT status, count(*) AS count FROM runs WHERE status IN ('queued', 'running') GROUP BY status");
