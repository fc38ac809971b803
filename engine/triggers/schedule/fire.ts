import { plural } from "../../../runtime/base/text/words.ts";
import type { Automation } from "../../automation/automation.ts";
import { endReason, fireOf } from "../../automation/fires.ts";
import type { PassedSlots } from "../../automation/trigger-kinds/kind.ts";
import { TRIGGER_KINDS } from "../../automation/triggers.ts";
import { controls } from "../../store/controls.ts";
import { type SlotCursor, slotCursors } from "../../store/cursors.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { recentRuns } from "../../store/history.ts";
import { enqueue, type Fire, hasQueuedRunLike } from "../../store/queue.ts";
import type { Query } from "../../store/sql.ts";
import { type Schedule, slotsPassed } from "./slots.ts";

/** One schedule of one automation. */
export interface Plan {
  automation: Automation;
  schedule: Schedule;
  /** When this process first had it. A slot before that passed with nobody watching. */
  knownSince: number;
}

/** A busy machine may be this far behind and not have been down. */
const LATE_MS = MINUTE_MS;
const CLOCK_SKEW_MS = 1000;

const firesOfSlot = (plan: Plan, { count, last }: PassedSlots, repos: (string | undefined)[], now: number): Fire[] => {
  const { automation, schedule, knownSince } = plan;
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
const crowdingOf = async (query: Query, fire: Fire): Promise<string | undefined> => {
  const isCrowded = !TRIGGER_KINDS.get(fire.trigger)?.isOneOff && (await hasQueuedRunLike(query, fire));
  return isCrowded ? "an earlier slot is still waiting for its turn" : undefined;
};

/** An automation that has ended says so once, and does not bury its runs under skips for ever. */
const enqueueSlot = async (query: Query, automation: Automation, fires: Fire[]): Promise<void> => {
  const end = endReason(automation, await controls.get(query, automation.key));
  if (end && (await recentRuns(query, automation.key, 1))[0]?.reason === end) return;
  for (const fire of fires)
    await enqueue(query, { ...fire, skip: end ?? fire.skip ?? (await crowdingOf(query, fire)) });
};

/** The fires of the slots from `first` on, less those that a repository has had already. */
const dueFires = (
  plan: Plan,
  first: number,
  repos: (string | undefined)[],
  cursor: SlotCursor,
  now: number,
): Fire[] => {
  const { firedAhead } = cursor;
  if (!firedAhead) return firesOfSlot(plan, slotsPassed(plan.schedule, first, now), repos, now);
  return repos.flatMap((repo) => {
    const last = firedAhead[repo?.toLowerCase() ?? ""];
    const next = last === undefined ? first : plan.schedule.after(last);
    if (next === undefined || next > now) return [];
    return firesOfSlot(plan, slotsPassed(plan.schedule, next, now), [repo], now);
  });
};

/**
 * Fires `slot` and moves the cursor past it, unless another service has. Gives the slot to wait for next.
 * With only some of the repositories, it fires for those and keeps the slot for the rest.
 */
export const fireSlot = async (
  query: Query,
  plan: Plan,
  slot: number,
  repos: (string | undefined)[],
  hasAllRepos = true,
): Promise<number | undefined> => {
  const { automation, schedule } = plan;
  const now = Date.now();
  const cursor = (await slotCursors.get(query, schedule.cursorId)) ?? { next: slot, setAt: now };
  if (cursor.next !== slot || slot > now) return cursor.next;
  if (!hasAllRepos && repos.length === 0) return slot;
  const { last } = slotsPassed(schedule, slot, now);
  const fired = Object.fromEntries(repos.map((repo) => [repo?.toLowerCase(), last]));
  const moved = hasAllRepos
    ? { next: schedule.after(last), setAt: now }
    : { next: slot, setAt: now, firedAhead: { ...cursor.firedAhead, ...fired } };
  await slotCursors.set(query, schedule.cursorId, moved);
  await enqueueSlot(query, automation, dueFires(plan, slot, repos, cursor, now));
  return moved.next;
};
