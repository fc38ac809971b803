import { randomUUID } from "node:crypto";
import type { RoutineEvent } from "../../runtime/base/host.ts";
import { DAY_MS, Entries, MINUTE_MS } from "./entries.ts";
import { putPart, storable } from "./run-row.ts";
import type { Query } from "./sql.ts";

/** What a run is started with. */
export interface FireData {
  /** Absent for a run by hand. */
  event?: RoutineEvent | undefined;
  /** Arguments of the routine that an API call fills, by name. */
  values?: Record<string, unknown> | undefined;
}

/** A trigger going off. Each one ends in the history, as a run or as skipped with its reason. */
export interface Fire extends FireData {
  automation: { key: string; name: string; max_runs?: number | undefined; max_runs_per_day?: number | undefined };
  trigger: string;
  repo?: string | undefined;
  pr?: number | undefined;
  /** Joins a fire like it that is still queued. */
  collapses?: boolean;
  /** The same key never fires this automation twice. */
  once?: string | undefined;
  /** Records it as skipped, for this reason. */
  skip?: string | undefined;
  depth?: number;
  looks?: number;
  missed?: number | undefined;
  delayMs?: number;
}

/** A burst of events about one PR makes a run this often at most. */
const COLLAPSE_GAP_MS = 400;

const onceKeys = new Entries<string>("once", 30 * DAY_MS);
export const lastStarts = new Entries<number>("started", MINUTE_MS);

const OPEN = "status IN ('queued', 'running')";

/** Lets a lane's oldest queued run be claimed, unless one is running there. */
export const advance = async (query: Query, lane: string): Promise<void> => {
  const first = (status: string): Promise<{ seq: number; collapses: number; not_before: number }[]> =>
    query(
      `SELECT seq, collapses, not_before FROM runs WHERE lane = ? AND status = ? AND ${OPEN} ORDER BY seq LIMIT 1`,
      lane,
      status,
    );
  const [next] = (await first("running")).length > 0 ? [] : await first("queued");
  if (!next) return;
  const earliest = next.collapses ? ((await lastStarts.get(query, lane)) ?? 0) + COLLAPSE_GAP_MS : 0;
  await query(
    "UPDATE runs SET is_next = 1, not_before = ? WHERE seq = ?",
    Math.max(next.not_before, earliest),
    next.seq,
  );
};

export const laneOf = ({ automation, repo = "", pr = 0 }: Pick<Fire, "automation" | "repo" | "pr">): string =>
  `${automation.key} ${repo.toLowerCase()}#${pr}`;

/** Whether a run is under way there, or is queued for more than a later look. */
export const isLaneBusy = async (query: Query, lane: string): Promise<boolean> =>
  (await query(`SELECT 1 FROM runs WHERE lane = ? AND ${OPEN} AND (looks = 0 OR status = 'running') LIMIT 1`, lane))
    .length > 0;

/** A later look gives way to anything real: it is made now, so that nothing queues behind its delay. */
const hastenLook = (query: Query, lane: string): Promise<unknown> =>
  query(
    `UPDATE runs SET not_before = ?, looks = 0 WHERE lane = ? AND status = 'queued' AND ${OPEN} AND is_next = 1 AND looks > 0`,
    query.clock.now(),
    lane,
  );

const collapse = async (query: Query, fire: Fire, lane: string, data: string): Promise<string | undefined> => {
  const [queued] = await query<{ seq: number; id: string }>(
    `SELECT seq, id FROM runs WHERE lane = ? AND status = 'queued' AND ${OPEN} AND collapses = 1 LIMIT 1`,
    lane,
  );
  if (!queued || fire.looks) return queued?.id;
  // A run that something new asks for as well is no echo of ours, so the lesser depth holds.
  const depth = fire.depth ?? 0;
  await query(
    "UPDATE runs SET fires = fires + 1, bytes = ?, depth = CASE WHEN depth > ? THEN ? ELSE depth END WHERE seq = ?",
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
    `INSERT INTO runs (id, key, automation, trigger_kind, repo, pr, lane, tenant, collapses, fires, depth, looks, missed, max_runs,
      max_runs_per_day, status, reason, queued_at, is_next, not_before, attempts, bytes)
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

/** Whether its `once` is used up. */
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
  if (!fire.looks) await hastenLook(query, lane);
  await advance(query, lane);
  return id;
};

export const enqueueAll = async (query: Query, fires: Fire[]): Promise<string[]> => {
  const ids: string[] = [];
  for (const fire of fires) ids.push(await enqueue(query, fire));
  return ids;
};
