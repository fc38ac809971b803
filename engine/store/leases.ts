import { admit } from "./controls.ts";
import { UnreadableValueError, unreadableOnly } from "./format.ts";
import { missedFires } from "./gate-results.ts";
import { advance, laneHas, lastStarts } from "./queue.ts";
import { type FireData, getPart, type PartName, putPart } from "./run-parts.ts";
import { BY_HAND, type Ending, OPEN, type RunRow, runRowError, storable } from "./run-row.ts";
import type { Query, Sql } from "./sql.ts";

/** Leases go by the database's clock, so a machine whose own is wrong neither takes nor loses one early. */
export const LEASE_MS = 30_000;
/** A run that takes the service down with it must not do so for ever. */
const MOST_ATTEMPTS = 12;

/** A run whose lease this process holds. */
export interface ClaimedRun extends RunRow, FireData {
  owner: string;
  started_at: number;
}

/** What tells one attempt at a run from every other. */
type Lease = Pick<ClaimedRun, "seq" | "owner" | "attempts">;

/** How a run ended. Each part is JSON already, since secrets are taken out of its text. */
export interface RunEnding {
  status: Ending;
  reason?: string | undefined;
  exitCode?: number | undefined;
  parts?: Partial<Record<PartName, string | undefined>>;
}

/** Ends a run, and lets the next in its lane start. */
const close = async (query: Query, run: RunRow, { status, reason, exitCode, parts = {} }: RunEnding): Promise<void> => {
  const kept = Object.entries(parts).filter((part): part is [PartName, string] => part[1] !== undefined);
  for (const [name, json] of kept) await putPart(query, run.seq, name, json);
  await query(
    `UPDATE runs SET status = ?, reason = ?, exit_code = ?, duration_ms = ?,
      size_bytes = size_bytes + ? + (SELECT coalesce(sum(length(entry)), 0) FROM writes WHERE writes.seq = runs.seq),
      is_claimable = 0, owner = NULL, lease_until = NULL WHERE seq = ?`,
    ...[
      status,
      storable(reason),
      exitCode ?? null,
      run.started_at === null ? null : Math.max(0, query.clock.now() - run.started_at),
    ],
    ...[kept.reduce((bytes, [, json]) => bytes + json.length, 0), run.seq],
  );
  await advance(query, run.lane);
};

/** Ends a run that may not start. If its automation is a gate, the PR's merge is then held for this reason. */
const turnAway = async (query: Query, run: RunRow, status: Ending, reason: string): Promise<undefined> => {
  await close(query, run, { status, reason });
  if (run.pr) await missedFires.set(query, run.lane, reason);
};

/** Starts a queued run under a lease. It is skipped for a pause or a cap, and fails if it cannot be read. */
const start = async (query: Query, run: RunRow, owner: string, leaseMs: number): Promise<ClaimedRun | undefined> => {
  const data = runRowError(run) ?? (await getPart(query, run, "fire").catch(unreadableOnly));
  if (data instanceof UnreadableValueError) return turnAway(query, run, "failed", data.message);
  const number = run.run_number ?? (await admit(query, run.automation_key, run, run.trigger_kind === BY_HAND));
  if (typeof number === "string") return turnAway(query, run, "skipped", number);
  const now = query.clock.now();
  await query(
    "UPDATE runs SET status = 'running', is_claimable = 0, reason = NULL, owner = ?, lease_until = now_ms() + ?, started_at = ?, run_number = ?, attempts = attempts + 1 WHERE seq = ?",
    ...[owner, leaseMs, now, number, run.seq],
  );
  if (run.is_collapsible) await lastStarts.set(query, run.lane, now);
  return { ...run, ...data, status: "running", owner, started_at: now, run_number: number, attempts: run.attempts + 1 };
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

const queuedRun = async (query: Query, id: string): Promise<RunRow | undefined> =>
  (await query<RunRow>("SELECT * FROM runs WHERE id = ? AND status = 'queued'", id))[0];

/** Starts one run ahead of its lane's queue, for a command that runs it with no service. */
export const claimById = async (query: Query, owner: string, id: string): Promise<ClaimedRun | undefined> => {
  const run = await queuedRun(query, id);
  if (!run || (await laneHas(query, run.lane, "status = 'running'"))) return undefined;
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
  if (!(await holdsLease(query, run))) return false;
  await close(query, run, ending);
  return true;
};

/** Puts a run that did not end back in its queue. One that had begun a write is never repeated. */
export const giveBack = async (query: Query, run: RunRow, why: string, delayMs = 0): Promise<void> => {
  const hasWritten = (await query("SELECT 1 FROM writes WHERE seq = ? LIMIT 1", run.seq)).length > 0;
  if (hasWritten)
    return close(query, run, {
      status: "interrupted",
      reason: `${why}; it had begun to write, so it was not run again`,
    });
  if (run.attempts >= MOST_ATTEMPTS)
    return close(query, run, { status: "failed", reason: `${why}; given up after ${MOST_ATTEMPTS} attempts` });
  await query(
    "UPDATE runs SET status = 'queued', reason = ?, owner = NULL, lease_until = NULL, started_at = NULL, not_before = ? WHERE seq = ?",
    ...[storable(why), query.clock.now() + Math.ceil(delayMs), run.seq],
  );
  await advance(query, run.lane);
};

/** Gives back a run whose process is stopping. That is no fault of the run's, so the attempt does not count. */
export const handOver = async (query: Query, run: ClaimedRun, why: string): Promise<void> => {
  if (!(await holdsLease(query, run))) return;
  const attempts = run.attempts - 1;
  // The next attempt will have the same `attempts`, so only its owner tells the two leases apart.
  await query("UPDATE runs SET attempts = ? WHERE seq = ?", attempts, run.seq);
  await giveBack(query, { ...run, attempts }, why);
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
    for (const run of await orphans(query)) await giveBack(query, run, "the process that ran it died");
  });
};

/** Ends a run that is still queued. */
export const withdraw = async (query: Query, id: string, ending: RunEnding): Promise<void> => {
  const run = await queuedRun(query, id);
  if (run) await close(query, run, ending);
};
