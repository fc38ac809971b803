import { randomUUID } from "node:crypto";
import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries, MINUTE_MS } from "./entries.ts";
import type { Infer } from "./format.ts";
import { FIRE_DATA, type FireData, putPart } from "./run-parts.ts";
import { OPEN, storable } from "./run-row.ts";
import type { Query, Value } from "./sql.ts";

const count = is.optional(is.number);

/** A trigger going off. Each one ends in the history, as a run or as skipped with its reason. */
export const Fire = is.object({
  ...FIRE_DATA,
  automation: is.object({ key: is.string, name: is.string, max_runs: count, max_runs_per_day: count }),
  trigger: is.string,
  repo: is.optional(is.string),
  pr: count,
  /** Joins a fire like it that is still queued. */
  collapses: is.optional(is.boolean),
  /** The same key never fires this automation twice. */
  once: is.optional(is.string),
  /** Records it as skipped, for this reason. */
  skip: is.optional(is.string),
  /** These three become the run's `chain_depth`, `recheck_count` and `missed_slots`. */
  depth: count,
  looks: count,
  missed: count,
  delayMs: count,
});
export type Fire = Infer<typeof Fire>;

/** A burst of events about one PR makes a run this often at most. */
const COLLAPSE_GAP_MS = 400;

/** By lane and `once`: the ID of the run. An unreadable entry still stops a second run. */
const onceKeys = new Entries("once", is.string, { lifeMs: 30 * DAY_MS, ifUnreadable: () => "unknown" });

/** By lane: when its last collapsible run started. */
export const lastStarts = new Entries("started", is.number, { ...DISPOSABLE, lifeMs: MINUTE_MS });

/** By the automation's key and a hash of an `Idempotency-Key`: the IDs of the runs that the API call started. */
export const idempotentCalls = new Entries("call", is.array(is.string), { lifeMs: 7 * DAY_MS });

/** Whether one of the lane's open runs meets an SQL condition. */
export const laneHas = async (query: Query, lane: string, where: string, ...values: Value[]): Promise<boolean> =>
  (await query(`SELECT 1 FROM runs WHERE lane = ? AND ${OPEN} AND ${where} LIMIT 1`, lane, ...values)).length > 0;

/** Lets a lane's oldest queued run be claimed, unless one is running there. */
export const advance = async (query: Query, lane: string): Promise<void> => {
  if (await laneHas(query, lane, "status = 'running'")) return;
  const [next] = await query<{ seq: number; is_collapsible: number; not_before: number }>(
    `SELECT seq, is_collapsible, not_before FROM runs WHERE lane = ? AND status = 'queued' AND ${OPEN} ORDER BY seq LIMIT 1`,
    lane,
  );
  if (!next) return;
  const earliest = next.is_collapsible ? ((await lastStarts.get(query, lane)) ?? 0) + COLLAPSE_GAP_MS : 0;
  await query(
    "UPDATE runs SET is_claimable = 1, not_before = ? WHERE seq = ?",
    Math.max(next.not_before, earliest),
    next.seq,
  );
};

export const laneOf = ({ automation, repo = "", pr = 0 }: Pick<Fire, "automation" | "repo" | "pr">): string =>
  `${automation.key} ${repo.toLowerCase()}#${pr}`;

/** Whether a run is under way in the lane, or is queued there for more than a recheck. */
export const isLaneBusy = (query: Query, lane: string): Promise<boolean> =>
  laneHas(query, lane, "(recheck_count = 0 OR status = 'running')");

/** Whether a run that this kind of trigger fired is waiting in the fire's lane. */
export const hasQueuedRunLike = (query: Query, fire: Fire): Promise<boolean> =>
  laneHas(query, laneOf(fire), "status = 'queued' AND trigger_kind = ?", fire.trigger);

/** Makes a delayed recheck due now, so that a real event in its lane does not wait behind the delay. */
const hastenRecheck = (query: Query, lane: string): Promise<unknown> =>
  query(
    `UPDATE runs SET not_before = ?, recheck_count = 0 WHERE lane = ? AND status = 'queued' AND ${OPEN} AND is_claimable = 1 AND recheck_count > 0`,
    query.clock.now(),
    lane,
  );

/** Joins the fire to its lane's queued collapsible run, if there is one, and gives that run's ID. */
const collapse = async (query: Query, fire: Fire, lane: string, data: string): Promise<string | undefined> => {
  const [queued] = await query<{ seq: number; id: string }>(
    `SELECT seq, id FROM runs WHERE lane = ? AND status = 'queued' AND ${OPEN} AND is_collapsible = 1 AND has_log = 0 LIMIT 1`,
    lane,
  );
  if (!queued || fire.looks) return queued?.id;
  // When an outside event joins a run that our own write caused, the smaller depth is kept, so it is not cut off as a loop.
  const depth = fire.depth ?? 0;
  await query(
    "UPDATE runs SET fire_count = fire_count + 1, size_bytes = ?, chain_depth = CASE WHEN chain_depth > ? THEN ? ELSE chain_depth END WHERE seq = ?",
    data.length,
    depth,
    depth,
    queued.seq,
  );
  await putPart(query, queued.seq, "fire", data);
  return queued.id;
};

const insert = async (query: Query, fire: Fire, lane: string, data: string): Promise<string> => {
  const { automation, repo, skip } = fire;
  const [id, now] = [randomUUID(), query.clock.now()];
  const [row] = await query<{ seq: number }>(
    `INSERT INTO runs (id, automation_key, automation, trigger_kind, repo, pr, lane, tenant, is_collapsible, fire_count,
      chain_depth, recheck_count, missed_slots, max_runs, max_runs_per_day,
      status, reason, queued_at, is_claimable, not_before, attempts, size_bytes)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, 0, ?) RETURNING seq`,
    ...[
      id,
      automation.key,
      automation.name,
      fire.trigger,
      repo ?? null,
      fire.pr ?? null,
      lane,
      repo?.toLowerCase() ?? automation.key,
    ],
    ...[fire.collapses ? 1 : 0, fire.depth ?? 0, fire.looks ?? 0, fire.missed ?? null, automation.max_runs ?? null],
    ...[
      automation.max_runs_per_day ?? null,
      skip ? "skipped" : "queued",
      storable(skip),
      now,
      now + Math.ceil(fire.delayMs ?? 0),
      skip ? 0 : data.length,
    ],
  );
  if (!skip) await putPart(query, row?.seq ?? 0, "fire", data);
  return id;
};

const onceKeyOf = (fire: Fire): string | undefined => fire.once && `${laneOf(fire)} ${fire.once}`;

/** Whether the fire's `once` is used up. */
export const hasFired = async (query: Query, fire: Fire): Promise<boolean> => {
  const once = onceKeyOf(fire);
  return Boolean(once && (await onceKeys.get(query, once)));
};

/** Queues a fire, and gives the ID of the run that stands for it. */
export const enqueue = async (query: Query, fire: Fire): Promise<string> => {
  const lane = laneOf(fire);
  const once = onceKeyOf(fire);
  const earlier = once && (await onceKeys.get(query, once));
  if (earlier) return earlier;

  const data = JSON.stringify({ event: fire.event, values: fire.values } satisfies FireData);
  const joined = fire.collapses && !fire.skip ? await collapse(query, fire, lane, data) : undefined;
  const id = joined ?? (await insert(query, fire, lane, data));
  if (once) await onceKeys.set(query, once, id);
  if (fire.skip) return id;
  if (!fire.looks) await hastenRecheck(query, lane);
  await advance(query, lane);
  return id;
};

export const enqueueAll = async (query: Query, fires: Fire[]): Promise<string[]> => {
  const ids: string[] = [];
  for (const fire of fires) ids.push(await enqueue(query, fire));
  return ids;
};
