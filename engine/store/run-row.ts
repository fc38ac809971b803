import * as is from "../../runtime/github/api/shape.ts";
import { type Infer, shapeError, type UnreadableValueError } from "./format.ts";

export const ENDINGS = ["ok", "act", "waiting", "failed", "silent", "skipped", "interrupted", "cancelled"] as const;
export type Ending = (typeof ENDINGS)[number];
export type Status = "queued" | "running" | Ending;

/** The trigger of a run that `jouet automation run` or the dashboard started. */
export const BY_HAND = "manual";

export const CANCELLED = "it was cancelled";

/** The condition for runs that have not ended. A query must spell it exactly so to use the index `runs_open`. */
export const OPEN = "status IN ('queued', 'running')";

const numberOrNull = is.nullable(is.number);
const textOrNull = is.nullable(is.string);

/** A row of the table `runs`. Times are in milliseconds since the Unix epoch, and a flag is 0 or 1. */
const RunRow = is.object({
  /** The order in which runs were queued. The other tables refer to a run by it. */
  seq: is.number,
  /** The UUID by which users know the run. */
  id: is.string,
  /** The automation's key, which outlasts a repository's name. */
  automation_key: is.string,
  /** The automation's name when the run was queued. */
  automation: is.string,
  /** The kind of trigger that fired, such as `github` or `cron`, or `BY_HAND`. */
  trigger_kind: is.string,
  /** The repository that the run is for, as `owner/name`. */
  repo: textOrNull,
  /** The number of the PR that the run is for. */
  pr: numberOrNull,
  /** The automation, repository and PR together. Runs in one lane never overlap. */
  lane: is.string,
  /** Whose share of the service the run uses: its repository's, or else its automation's. */
  tenant: is.string,
  /** Whether later fires in the lane join this run while it is queued. */
  is_collapsible: is.number,
  /** How many fires have been joined into the run. */
  fire_count: is.number,
  /** How many runs led to this one, each started by a write of the one before. A long chain is cut off as a loop. */
  chain_depth: is.number,
  /** How many times in a row the service has looked at the PR again with no new event. */
  recheck_count: is.number,
  /** On a schedule's late run, how many slots passed besides its own. Null if the run was not late. */
  missed_slots: numberOrNull,
  /** The automation's `max_runs` when the run was queued. It is applied when the run starts. */
  max_runs: numberOrNull,
  /** The automation's `max_runs_per_day`, likewise. */
  max_runs_per_day: numberOrNull,
  /** Whether the run is queued or running, or else how it ended. A parked run is running, and has no `owner`. */
  status: is.oneOf("queued", "running", ...ENDINGS),
  /** Why the run was skipped, failed, was late or was queued again, or what it waits for. */
  reason: textOrNull,
  /** The routine's exit code, if it ran to its end. */
  exit_code: numberOrNull,
  /** When the first of its fires was stored. */
  queued_at: is.number,
  /** When the attempt began that its log starts with. Null while the run is queued to start afresh. */
  started_at: numberOrNull,
  /** From `started_at` to its end. */
  duration_ms: numberOrNull,
  /** Whether the run is parked, or is the first in its lane's queue with nothing running there. */
  is_claimable: is.number,
  /** The earliest time at which the run may start or be resumed. */
  not_before: is.number,
  /** How often the run has been started. With `owner` it is the fencing token that tells one lease from the next. */
  attempts: is.number,
  /** How many attempts in a row were cut short with nothing gained. */
  failure_count: is.number,
  /** Whether a log was stored while the run was under way, so that it is resumed and never started afresh. */
  has_log: is.number,
  /** Whether the operator has asked for its end. */
  is_cancelled: is.number,
  /** The run's place among its automation's, from 1. Null until it first starts. */
  run_number: numberOrNull,
  /** The process that holds the run's lease. */
  owner: textOrNull,
  /** When the lease ends, by the database's clock. */
  lease_until: numberOrNull,
  /** The size of the run's parts and log, by which history is pruned. */
  size_bytes: is.number,
});
export type RunRow = Infer<typeof RunRow>;

/** SQLite lets any column hold any value, so a row is checked like a JSON value. */
export const runRowError = (run: RunRow): UnreadableValueError | undefined => shapeError(RunRow, run, `run ${run.id}`);

/** Postgres takes no NUL in text, and a reason may quote anything. */
export const storable = (text: string | undefined): string | null => text?.replaceAll("\0", "").slice(0, 2000) ?? null;
