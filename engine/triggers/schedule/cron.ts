import { Cron, CronPattern } from "croner";
import { remembering } from "../../../runtime/base/remembering.ts";
import { DAY_MS, MINUTE_MS } from "../../store/entries.ts";

export interface CronSchedule {
  cron: string;
  /** The machine's unless given. */
  timezone?: string | undefined;
}

/** The slots from one up to some time. */
export interface Passed {
  count: number;
  last: number;
}

const DAY_MINUTES = DAY_MS / MINUTE_MS;

// By croner's default rule `30 2,14 * * *` is an interval, which a change of the clocks skips or doubles.
const cronOf = remembering(
  (pattern: string, timezone: string | undefined) =>
    new Cron(pattern, { ...(timezone && { timezone }), fixedTimeRule: "no-wildcard" }),
);

const nextOf = remembering((pattern: string, timezone: string | undefined, after: number) =>
  cronOf(pattern, timezone).nextRun(new Date(after))?.getTime(),
);

export const nextCronSlot = ({ cron, timezone }: CronSchedule, after: number): number | undefined =>
  nextOf(cron, timezone, after - (after % MINUTE_MS));

const wallClockOf = remembering(
  (timeZone: string | undefined) =>
    new Intl.DateTimeFormat("en", { timeZone, hour: "numeric", minute: "numeric", hourCycle: "h23" }),
);

const minuteOfDay = (ms: number, timezone: string | undefined): number => {
  const [hour = 0, minute = 0] = wallClockOf(timezone).format(ms).split(":").map(Number);
  return hour * 60 + minute;
};

/** The values that one field of a pattern allows. */
export const allowedIn = (field: number[]): number[] => field.flatMap((isOn, value) => (isOn ? value : []));

const minutesOfDay = remembering((pattern: string): number[] => {
  const { hour, minute } = new CronPattern(pattern);
  return allowedIn(hour).flatMap((hours) => allowedIn(minute).map((minutes) => hours * 60 + minutes));
});

/** The day's slots after this one, by arithmetic, as far as the clocks are sure not to change. */
const laterThatDay = ({ cron, timezone }: CronSchedule, slot: number): number[] => {
  const start = minuteOfDay(slot, timezone);
  const isSteady = (minutes: number): boolean =>
    minuteOfDay(slot + minutes * MINUTE_MS, timezone) === (start + minutes) % DAY_MINUTES;
  const end = start + ([DAY_MINUTES, 60].find(isSteady) ?? 0);
  return minutesOfDay(cron)
    .filter((minute) => minute > start && minute <= end)
    .map((minute) => slot + (minute - start) * MINUTE_MS);
};

/** It takes a step for each day and not for each slot, so a year of downtime is counted at once. */
export const cronSlotsPassed = (schedule: CronSchedule, first: number, now: number): Passed => {
  const passed = { count: 0, last: first };
  for (let slot: number | undefined = first; slot !== undefined && slot <= now; ) {
    const later: number[] = now - slot < MINUTE_MS ? [] : laterThatDay(schedule, slot).filter((at) => at <= now);
    passed.count += 1 + later.length;
    passed.last = later.at(-1) ?? slot;
    slot = nextCronSlot(schedule, passed.last);
  }
  return passed;
};
