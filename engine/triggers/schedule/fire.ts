import { plural } from "../../../runtime/base/text/words.ts";
import type { Automation } from "../../automation/automation.ts";
import { fireOf } from "../../automation/fires.ts";
import type { PassedSlots } from "../../automation/trigger-kinds/kind.ts";
import { TRIGGER_KINDS } from "../../automation/triggers.ts";
import { controls, endReason } from "../../store/controls.ts";
import { type SlotCursor, slotCursors } from "../../store/cursors.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { batched } from "../../store/group-commit.ts";
import { recentRuns } from "../../store/history.ts";
import { enqueueAll, type Fire, hasQueuedRunLike, laneOf } from "../../store/queue.ts";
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
const withBacklogSkipped = async (query: Query, fires: Fire[]): Promise<Fire[]> => {
  const isLimited = (fire: Fire): boolean => !fire.skip && !TRIGGER_KINDS.get(fire.trigger)?.isOneOff;
  const areCrowded = await Promise.all(fires.map((fire) => isLimited(fire) && hasQueuedRunLike(query, fire)));
  const waiting = new Set<string>();
  return fires.map((fire, at) => {
    if (!isLimited(fire)) return fire;
    const queue = `${fire.trigger} ${laneOf(fire)}`;
    const isCrowded = areCrowded[at] || waiting.has(queue);
    waiting.add(queue);
    return isCrowded ? { ...fire, skip: "an earlier slot is still waiting for its turn" } : fire;
  });
};

/** An automation that has ended records one skipped run that says so, or skips would fill its history for ever. */
const withEndedSkipped = async (query: Query, slots: [Automation, Fire[]][]): Promise<Fire[]> => {
  const states = await controls.getMany(
    query,
    slots.map(([{ key }]) => key),
  );
  const recorded = new Set<string>();
  const all: Fire[][] = [];
  for (const [automation, fires] of slots) {
    const { key } = automation;
    const end = endReason(automation, states.get(key));
    if (!end) all.push(fires);
    // Another service's slot waits for the lock on the automation's controls, so it sees what this one records.
    else if (!recorded.has(key) && (await recentRuns(query.locking(), key, 1))[0]?.reason !== end) {
      all.push(fires.map((fire) => ({ ...fire, skip: end })));
      recorded.add(key);
    }
  }
  return all.flat();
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

/** A slot whose time has come. With only some of the repositories, it fires for those and is kept for the rest. */
interface DueSlot {
  trigger: ScheduledTrigger;
  slot: number;
  repos: (string | undefined)[];
  hasAllRepos: boolean;
}

const movedPast = ({ trigger, slot, repos, hasAllRepos }: DueSlot, cursor: SlotCursor, now: number): SlotCursor => {
  const { last } = slotsPassed(trigger.schedule, slot, now);
  if (hasAllRepos) return { next: trigger.schedule.after(last), setAt: now };
  const fired = Object.fromEntries(repos.map((repo) => [repo?.toLowerCase(), last]));
  return { next: slot, setAt: now, firedAhead: { ...cursor.firedAhead, ...fired } };
};

/** Fires a slot and moves the cursor past it, unless another service has. Gives the slot to wait for next. */
export const fireSlot = batched(async (query, slots: DueSlot[]): Promise<(number | undefined)[]> => {
  const stored = await slotCursors.getMany(
    query,
    slots.map(({ trigger }) => trigger.schedule.cursorId),
  );
  const now = query.clock.now();
  const moved = new Map<string, SlotCursor>();
  const fired: [Automation, Fire[]][] = [];
  const nextSlots = slots.map((due) => {
    const { trigger, slot, repos, hasAllRepos } = due;
    const id = trigger.schedule.cursorId;
    const cursor = moved.get(id) ?? stored.get(id) ?? { next: slot, setAt: now };
    if (cursor.next !== slot || slot > now || (!hasAllRepos && repos.length === 0)) return cursor.next;
    moved.set(id, movedPast(due, cursor, now));
    fired.push([trigger.automation, dueFires(trigger, slot, repos, cursor, now)]);
    return moved.get(id)?.next;
  });
  await slotCursors.setMany(query, moved);
  await enqueueAll(query, await withBacklogSkipped(query, await withEndedSkipped(query, fired)));
  return nextSlots;
});
