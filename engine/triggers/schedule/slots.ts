import type { Automation } from "../../automation/automation.ts";
import type { PassedSlots, Timetable } from "../../automation/trigger-kinds/kind.ts";
import { kindOf, TRIGGER_KINDS } from "../../automation/triggers.ts";
import type { SlotCursor } from "../../store/cursors.ts";

/** The timetable of one of an automation's triggers. */
export interface Schedule extends Timetable {
  kind: string;
  /** Made from what the trigger says and not its place in the list, so that editing another leaves its cursor alone. */
  cursorId: string;
}

export const schedulesOf = ({ key, on }: Automation): Schedule[] =>
  on.flatMap((trigger) => {
    const timetable = kindOf(trigger).timetable?.(trigger);
    return timetable ? { ...timetable, kind: trigger.kind, cursorId: `${key} ${trigger.kind} ${timetable.id}` } : [];
  });

export const isOneOff = (cursorId: string): boolean =>
  Boolean(TRIGGER_KINDS.get(cursorId.split(" ")[1] ?? "")?.isOneOff);

export const slotsPassed = (schedule: Schedule, first: number, now: number): PassedSlots => {
  if (schedule.passed) return schedule.passed(first, now);
  let passed = { count: 1, last: first };
  for (let slot = schedule.after(first); slot !== undefined && slot <= now; slot = schedule.after(slot))
    passed = { count: passed.count + 1, last: slot };
  return passed;
};

/** The stored cursor, or a new one if there is none or the clock has been put back too far. */
export const cursorOf = (schedule: Schedule, stored: SlotCursor | undefined, now: number): SlotCursor =>
  stored && stored.setAt - now <= schedule.longestStepBackMs
    ? stored
    : { next: schedule.first ?? schedule.after(now), setAt: now };

/** The cursor, moved past every slot up to `time`. */
export const skipSlots = (schedule: Schedule, cursor: SlotCursor, time = -Infinity): SlotCursor =>
  cursor.next !== undefined && cursor.next <= time
    ? { next: schedule.after(slotsPassed(schedule, cursor.next, time).last), setAt: cursor.setAt }
    : cursor;

/** When an automation's schedules next fire. It is past while no service runs. `stored` is every cursor. */
export const nextFire = (automation: Automation, stored: Map<string, SlotCursor>, now: number): number | undefined => {
  const slots = schedulesOf(automation).flatMap(
    (schedule) => cursorOf(schedule, stored.get(schedule.cursorId), now).next ?? [],
  );
  return slots.length > 0 ? Math.min(...slots) : undefined;
};
