import type { Automation } from "../../automation/automation.ts";
import { Cursors } from "../../automation/cursors.ts";
import type { Trigger, TriggerOf } from "../../automation/triggers.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { cronSlotsPassed, nextCronSlot, type Passed } from "./cron.ts";

export type Schedule = TriggerOf<"every" | "cron" | "at">;

export interface SlotCursor {
  /** The first slot that has not fired. Absent when none is left. */
  next?: number | undefined;
  /**
   * While some of the automation's repositories cannot be listed, `next` waits for those. This has the last slot that
   * each of the others has fired, by its name in lower case.
   */
  firedAhead?: Record<string, number> | undefined;
  /** What the clock said when it was set. */
  setAt: number;
}

export const slotCursors = new Cursors<SlotCursor>("slot");

export const isSchedule = (trigger: Trigger): trigger is Schedule => ["every", "cron", "at"].includes(trigger.kind);

/** By what it says and not by its place in the list, so that editing another trigger leaves it alone. */
export const scheduleId = ({ key }: Automation, schedule: Schedule): string =>
  schedule.kind === "cron"
    ? `${key} cron ${schedule.cron.toLowerCase()} ${schedule.timezone ?? ""}`
    : `${key} ${schedule.kind} ${schedule.kind === "at" ? schedule.at : schedule.every}`;

export const isOneOff = (id: string): boolean => id.split(" ")[1] === "at";

export const slotAfter = (schedule: Schedule, time: number): number | undefined => {
  if (schedule.kind === "cron") return nextCronSlot(schedule, time);
  return schedule.kind === "every" ? time + schedule.every : undefined;
};

export const slotsPassed = (schedule: Schedule, first: number, now: number): Passed => {
  if (schedule.kind === "cron") return cronSlotsPassed(schedule, first, now);
  if (schedule.kind === "at") return { count: 1, last: first };
  const more = Math.floor((now - first) / schedule.every);
  return { count: 1 + more, last: first + more * schedule.every };
};

/** A clock that is put back by less is waited for, so nothing fires twice. By more, it was wrong. */
const LONGEST_STEP_BACK_MS = { every: MINUTE_MS, cron: 180 * MINUTE_MS, at: Infinity };

/** The stored cursor if it still holds, or else a new one. */
export const cursorOf = (schedule: Schedule, stored: SlotCursor | undefined, now: number): SlotCursor =>
  stored && stored.setAt - now <= LONGEST_STEP_BACK_MS[schedule.kind]
    ? stored
    : { next: schedule.kind === "at" ? schedule.at : slotAfter(schedule, now), setAt: now };

/** When an automation's schedules next fire. It is past while no service runs. `stored` is every cursor. */
export const nextFire = (automation: Automation, stored: Map<string, SlotCursor>, now: number): number | undefined => {
  const slots = automation.on
    .filter(isSchedule)
    .flatMap((schedule) => cursorOf(schedule, stored.get(scheduleId(automation, schedule)), now).next ?? []);
  return slots.length > 0 ? Math.min(...slots) : undefined;
};
