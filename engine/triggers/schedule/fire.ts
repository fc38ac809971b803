import { plural } from "../../../runtime/base/text/words.ts";
import type { Automation } from "../../automation/automation.ts";
import { fireOf } from "../../automation/fires.ts";
import type { PassedSlots } from "../../automation/trigger-kinds/kind.ts";
import { TRIGGER_KINDS } from "../../automation/triggers.ts";
import { controls, endReason } from "../../store/controls.ts";
import { type SlotCursor, slotCursors } from "../../store/cursors.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { recentRuns } from "../../store/history.ts";
import { enqueue, type Fire, hasQueuedRunLike } from "../../store/queue.ts";
import type { Query } from "../../store/sql.ts";
import { type Schedule, slotsPassed } from "./slots.ts";

/** One schedule of one automation. */
export interface ScheduledTrigger {
  automation: Automation;
  schedule: Schedule;
  /** When this process first read it. An earlier slot counts as late, as no service was there to fire it. */
  knownSince: number;
}

/** A slot is late only past this, because a busy machine can fall this far behind without having been down. */
const LATE_MS = MINUTE_MS;
const CLOCK_SKEW_MS = 1000;

const firesOfSlot = (
  trigger: ScheduledTrigger,
  { count, last }: PassedSlots,
  repos: (string | undefined)[],
  now: number,
): Fire[] => {
  const { automation, schedule, knownSince } = trigger;
  const late = count > 1 || now - last > LATE_MS || last < knownSince - CLOCK_SKEW_MS;
  const payload = { scheduled_at: new Date(last).toISOString(), late, missed: count - 1 };
  const fire = (repo: string | undefined, skip: string | undefined): Fire =>
    fireOf(
      automation,
      { kind: schedule.kind, name: schedule.kind, repo, payload },
      { missed: late ? count - 1 : undefined, skip },
    );
  if (repos.length === 0) return [fire(undefined, `no repository fits ${automation.repo?.join(", ")}`)];
  const skip = late && !automation.catch_up ? `${plural(count, "slot")} missed, and catch_up is false` : undefined;
  return repos.map((repo) => fire(repo, skip));
};

/** One slot may wait behind a slow run. A one-off has no later slot to stand for it, so it always waits. */
const backlogReason = async (query: Query, fire: Fire): Promise<string | undefined> => {
  const isCrowded = !TRIGGER_KINDS.get(fire.trigger)?.isOneOff && (await hasQueuedRunLike(query, fire));
  return isCrowded ? "an earlier slot is still waiting for its turn" : undefined;
};

/** An automation that has ended records one skipped run that says so, or skips would fill its history for ever. */
const enqueueSlot = async (query: Query, automation: Automation, fires: Fire[]): Promise<void> => {
  const end = endReason(automation, await controls.get(query, automation.key));
  if (end && (await recentRuns(query, automation.key, 1))[0]?.reason === end) return;
  for (const fire of fires)
    await enqueue(query, { ...fire, skip: end ?? fire.skip ?? (await backlogReason(query, fire)) });
};

/** The fires of the slots from `first` on, less those that a repository has had already. */
const dueFires = (
  trigger: ScheduledTrigger,
  first: number,
  repos: (string | undefined)[],
  cursor: SlotCursor,
  now: number,
): Fire[] => {
  const { firedAhead } = cursor;
  if (!firedAhead) return firesOfSlot(trigger, slotsPassed(trigger.schedule, first, now), repos, now);
  return repos.flatMap((repo) => {
    const last = firedAhead[repo?.toLowerCase() ?? ""];
    const next = last === undefined ? first : trigger.schedule.after(last);
    if (next === undefined || next > now) return [];
    return firesOfSlot(trigger, slotsPassed(trigger.schedule, next, now), [repo], now);
  });
};

/**
 * Fires `slot` and moves the cursor past it, unless another service has. Gives the slot to wait for next.
 * With only some of the repositories, it fires for those and keeps the slot for the rest.
 */
export const fireSlot = async (
  query: Query,
  trigger: ScheduledTrigger,
  slot: number,
  repos: (string | undefined)[],
  hasAllRepos = true,
): Promise<number | undefined> => {
  const { automation, schedule } = trigger;
  const now = query.clock.now();
  const cursor = (await slotCursors.get(query, schedule.cursorId)) ?? { next: slot, setAt: now };
  if (cursor.next !== slot || slot > now) return cursor.next;
  if (!hasAllRepos && repos.length === 0) return slot;
  const { last } = slotsPassed(schedule, slot, now);
  const fired = Object.fromEntries(repos.map((repo) => [repo?.toLowerCase(), last]));
  const moved = hasAllRepos
    ? { next: schedule.after(last), setAt: now }
    : { next: slot, setAt: now, firedAhead: { ...cursor.firedAhead, ...fired } };
  await slotCursors.set(query, schedule.cursorId, moved);
  await enqueueSlot(query, automation, dueFires(trigger, slot, repos, cursor, now));
  return moved.next;
};
