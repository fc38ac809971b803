import { admit } from "./controls.ts";
import { UnreadableValueError, unreadableOnly } from "./format.ts";
import { advance, laneHas, lastStarts } from "./queue.ts";
import { close, type RunEnding, turnAway } from "./run-ends.ts";
import { hasLoggedWrite, type LogPiece, putLogPiece } from "./run-log.ts";
import { type FireData, getPart, putPart } from "./run-parts.ts";
import { BY_HAND, CANCELLED, OPEN, type RunRow, runRowError, storable } from "./run-row.ts";
import type { Query, Sql } from "./sql.ts";
import { addWaits, deleteWaits } from "./waits.ts";

/** Leases go by the database's clock, so a machine whose own is wrong neither takes nor loses one early. */
export const LEASE_MS = 30_000;
/** A run that takes the service down with it must not do so for ever. */
export const MAX_FAILURES = 12;

/** A run whose lease this process holds. */
export interface ClaimedRun extends RunRow, FireData {
  owner: string;
  started_at: number;
}

/** What tells one attempt at a run from every other. */
type Lease = Pick<ClaimedRun, "seq" | "owner" | "attempts">;

/** Starts or resumes a run under a lease. A new one is skipped for a pause or a cap, and fails if it cannot be read. */
const start = async (query: Query, run: RunRow, owner: string, leaseMs: number): Promise<ClaimedRun | undefined> => {
  const data = runRowError(run) ?? (await getPart(query, run, "fire").catch(unreadableOnly));
  if (data instanceof UnreadableValueError) return turnAway(query, run, "failed", data.message);
  const number = run.run_number ?? (await admit(query, run.automation_key, run, run.trigger_kind === BY_HAND));
  if (typeof number === "string") return turnAway(query, run, "skipped", number);
  const now = query.clock.now();
  const startedAt = run.started_at ?? now;
  await query(
    "UPDATE runs SET status = 'running', is_claimable = 0, reason = NULL, owner = ?, lease_until = now_ms() + ?, started_at = ?, run_number = ?, attempts = attempts + 1 WHERE seq = ?",
    ...[owner, leaseMs, startedAt, number, run.seq],
  );
  if (run.has_log) await deleteWaits(query, run.seq);
  else if (run.is_collapsible) await lastStarts.set(query, run.lane, now);
  const attempts = run.attempts + 1;
  return { ...run, ...data, status: "running", owner, started_at: startedAt, run_number: number, attempts };
};

/** How many more runs a service can start. */
export interface Capacity {
  total: number;
  /** How many more runs each tenant may start, where that is less than `each`. */
  left: Map<string, number>;
  each: number;
}

const dueRuns = (query: Query, full: string[], most: number): Promise<RunRow[]> =>
  query(
    `SELECT * FROM runs WHERE is_claimable = 1 AND not_before <= ? ${full.map(() => "AND tenant <> ?").join(" ")} ORDER BY not_before, seq LIMIT ?`,
    ...[query.clock.now(), ...full, most],
  );

/** When the next queued run is due, for a tenant that has capacity. */
export const nextDueAt = async (query: Query, full: string[]): Promise<number | undefined> => {
  const text = `SELECT not_before FROM runs WHERE is_claimable = 1 ${full.map(() => "AND tenant <> ?").join(" ")} ORDER BY not_before LIMIT 1`;
  return (await query<{ not_before: number }>(text, ...full))[0]?.not_before;
};

export const fullTenants = ({ left }: Capacity): string[] =>
  [...left].flatMap(([tenant, count]) => (count > 0 ? [] : tenant));

/** The runs that have waited longest, as far as there is capacity. A busy tenant's backlog is stepped over. */
export const claim = async (
  query: Query,
  owner: string,
  given: Capacity,
  leaseMs = LEASE_MS,
): Promise<ClaimedRun[]> => {
  const capacity = { ...given, left: new Map(given.left) };
  const claimed: ClaimedRun[] = [];
  for (let looked = 0; claimed.length < capacity.total && looked < capacity.total * 8; ) {
    const due = await dueRuns(query, fullTenants(capacity), capacity.total - claimed.length);
    if (due.length === 0) break;
    looked += due.length;
    for (const run of due) {
      const left = capacity.left.get(run.tenant) ?? capacity.each;
      const started = left > 0 ? await start(query, run, owner, leaseMs) : undefined;
      if (!started) continue;
      capacity.left.set(run.tenant, left - 1);
      claimed.push(started);
    }
  }
  return claimed;
};

/** A run that is queued or parked. */
const unclaimedRun = async (query: Query, id: string): Promise<RunRow | undefined> =>
  (await query<RunRow>(`SELECT * FROM runs WHERE id = ? AND ${OPEN} AND owner IS NULL`, id))[0];

/** Starts one run ahead of its lane's queue, for a command that runs it with no service. */
export const claimById = async (query: Query, owner: string, id: string): Promise<ClaimedRun | undefined> => {
  const run = await unclaimedRun(query, id);
  if (!run || (await laneHas(query, run.lane, "status = 'running' AND seq <> ?", run.seq))) return undefined;
  await query(`UPDATE runs SET is_claimable = 0 WHERE lane = ? AND ${OPEN} AND is_claimable = 1`, run.lane);
  return start(query, run, owner, LEASE_MS);
};

/** Starts a lane's next run if it is due, for a command whose own run is waiting for it. */
export const claimInLane = async (query: Query, owner: string, lane: string): Promise<ClaimedRun | undefined> => {
  const text = `SELECT * FROM runs WHERE lane = ? AND ${OPEN} AND is_claimable = 1 AND not_before <= ?`;
  const [run] = await query<RunRow>(text, lane, query.clock.now());
  return run && start(query, run, owner, LEASE_MS);
};

/** Whether this attempt at the run is still its owner's to act on. */
export const holdsLease = async (query: Query, { seq, owner, attempts }: Lease): Promise<boolean> =>
  (await query("SELECT 1 FROM runs WHERE seq = ? AND owner = ? AND attempts = ?", seq, owner, attempts)).length > 0;

/** Ends the run. False if the lease was lost, and the run is someone else's by now. */
export const finish = async (query: Query, run: ClaimedRun, ending: RunEnding): Promise<boolean> => {
  const text = "SELECT has_log FROM runs WHERE seq = ? AND owner = ? AND attempts = ?";
  const [held] = await query<Pick<RunRow, "has_log">>(text, run.seq, run.owner, run.attempts);
  if (held) await close(query, { ...run, ...held }, ending);
  return held !== undefined;
};

/** `cancelled` is a lease that is held, on a run that may send no further write. */
export type SaveResult = "held" | "cancelled" | "lost";

/** Stores more of a run's log with its checkpoint, and gives it a whole lease again. */
export const saveProgress = async (
  query: Query,
  { seq, owner, attempts }: Lease,
  { piece, checkpoint, hasAdvanced }: { piece: LogPiece | undefined; checkpoint: string; hasAdvanced: boolean },
  leaseMs: number,
): Promise<SaveResult> => {
  const [run] = await query<Pick<RunRow, "is_cancelled">>(
    `UPDATE runs SET lease_until = now_ms() + ?, has_log = 1, failure_count = failure_count * ?
    WHERE seq = ? AND owner = ? AND attempts = ? RETURNING is_cancelled`,
    ...[leaseMs, Number(!hasAdvanced), seq, owner, attempts],
  );
  if (!run) return "lost";
  if (piece) await putLogPiece(query, seq, piece);
  await putPart(query, seq, "checkpoint", checkpoint);
  return run.is_cancelled ? "cancelled" : "held";
};

/** Lets go of a run whose progress is stored. It keeps its lane, and is claimed again at `wakeAt` or when a topic comes up. */
export const park = async (
  query: Query,
  { seq }: Pick<RunRow, "seq">,
  { reason, wakeAt, topics, earliest }: { reason: string; wakeAt: number; topics: string[]; earliest: number },
): Promise<void> => {
  await query(
    "UPDATE runs SET reason = ?, owner = NULL, lease_until = NULL, is_claimable = 1, not_before = ? WHERE seq = ?",
    ...[storable(reason), wakeAt, seq],
  );
  await addWaits(query, seq, topics, earliest);
};

/** Leaves a run that did not end for another attempt. One that has a log is resumed from it, and any other starts afresh. */
export const giveBack = async (
  query: Query,
  seq: number,
  { why, delayMs = 0, isBlameless = false }: { why: string; delayMs?: number; isBlameless?: boolean },
): Promise<void> => {
  const text = "UPDATE runs SET failure_count = failure_count + ? WHERE seq = ? RETURNING *";
  const [run] = await query<RunRow>(text, Number(!isBlameless), seq);
  if (!run) return;
  if (run.is_cancelled) return close(query, run, { status: "cancelled", reason: CANCELLED });
  // A run with a log is claimed once more, only to report that it was interrupted.
  if (run.failure_count >= MAX_FAILURES + run.has_log) {
    const reason = `${why}; given up after ${MAX_FAILURES} attempts`;
    return close(query, run, { status: run.has_log ? "interrupted" : "failed", reason });
  }
  const wakeAt = query.clock.now() + Math.ceil(delayMs);
  if (run.has_log) return park(query, run, { reason: why, wakeAt, topics: [], earliest: wakeAt });
  await query(
    "UPDATE runs SET status = 'queued', reason = ?, owner = NULL, lease_until = NULL, started_at = NULL, not_before = ? WHERE seq = ?",
    ...[storable(why), wakeAt, seq],
  );
  await advance(query, run.lane);
};

/** Gives the run a whole lease again. False if it is no longer its owner's. */
export const extendLease = async (query: Query, { seq, owner, attempts }: Lease, leaseMs: number): Promise<boolean> => {
  const text = "UPDATE runs SET lease_until = now_ms() + ? WHERE seq = ? AND owner = ? AND attempts = ? RETURNING seq";
  return (await query(text, leaseMs, seq, owner, attempts)).length > 0;
};

/** This many IDs fit in one statement. */
const RENEWED_AT_ONCE = 100;

/** Extends the leases of these runs of one owner's, and gives those that are no longer its own. */
export const renew = (sql: Sql, runs: ClaimedRun[], leaseMs = LEASE_MS): Promise<ClaimedRun[]> =>
  sql.write(async (query) => {
    const kept = new Map<number, number>();
    for (let at = 0; at < runs.length; at += RENEWED_AT_ONCE) {
      const some = runs.slice(at, at + RENEWED_AT_ONCE);
      const rows = await query<Pick<RunRow, "seq" | "attempts">>(
        `UPDATE runs SET lease_until = now_ms() + ? WHERE seq IN (${some.map(() => "?")}) AND owner = ? RETURNING seq, attempts`,
        ...[leaseMs, ...some.map(({ seq }) => seq), some[0]?.owner ?? ""],
      );
      for (const { seq, attempts } of rows) kept.set(seq, attempts);
    }
    return runs.filter(({ seq, attempts }) => kept.get(seq) !== attempts);
  });

/** Takes back the runs whose lease ran out, and those of any owner whose name starts with `dead`. */
export const reclaim = async (sql: Sql, dead?: string): Promise<void> => {
  const orphans = (query: Query): Promise<RunRow[]> =>
    query(
      "SELECT * FROM runs WHERE owner IS NOT NULL AND (lease_until < now_ms() OR owner LIKE ?)",
      dead ? `${dead}%` : "",
    );
  if ((await orphans(sql.read)).length === 0) return;
  await sql.write(async (query) => {
    for (const { seq } of await orphans(query)) await giveBack(query, seq, { why: "the process that ran it died" });
  });
};

/** Ends a run that no process has. One that has written is interrupted, so that it can be retried. */
export const withdraw = async (query: Query, id: string, ending: RunEnding): Promise<void> => {
  const run = await unclaimedRun(query, id);
  if (!run) return;
  const hasWritten = run.has_log && (await hasLoggedWrite(query, run.seq));
  await close(query, run, hasWritten ? { ...ending, status: "interrupted" } : ending);
};
