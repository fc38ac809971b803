import { Cron, CronPattern } from "croner";
import * as z from "zod/mini";
import { messageOf } from "../../../runtime/base/errors.ts";
import { remembering } from "../../../runtime/base/remembering.ts";
import { DAY_MS, MINUTE_MS } from "../../store/entries.ts";
import { type PassedSlots, triggerKind } from "./kind.ts";
import { readAs } from "./values.ts";

interface CronSchedule {
  cron: string;
  /** The machine's unless given. */
  timezone?: string | undefined;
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
export const cronSlotsPassed = (schedule: CronSchedule, first: number, now: number): PassedSlots => {
  const passed = { count: 0, last: first };
  for (let slot: number | undefined = first; slot !== undefined && slot <= now; ) {
    const later: number[] = now - slot < MINUTE_MS ? [] : laterThatDay(schedule, slot).filter((at) => at <= now);
    passed.count += 1 + later.length;
    passed.last = later.at(-1) ?? slot;
    slot = nextCronSlot(schedule, passed.last);
  }
  return passed;
};

const zoneNamed = remembering(
  (timeZone: string) => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
);

const Zone = readAs((value) => {
  try {
    return zoneNamed(String(value).trim());
  } catch {
    throw new Error(`unknown time zone \`${value}\`; name one like "Europe/Paris" or "UTC"`);
  }
});

const LONG_NAMES =
  /\b((mon|tues?|wednes|thu(rs?)?|fri|satur|sun)(day)?|january|february|march|april|june|july|august|sept(ember)?|october|november|december)\b/gi;

const assertCronPattern = remembering((pattern: string): void => {
  // croner takes a text with a colon in it for a date.
  if (pattern.includes(":")) throw new Error("write a time such as 9:30 as minute and hour, `30 9 * * *`");
  if (new Cron(pattern).nextRun() === null) throw new Error("it names no day that will come");
});

const Pattern = readAs((value) => {
  const pattern = String(value)
    .trim()
    .replace(/\s+/g, " ")
    .replaceAll(", ", ",")
    .replace(LONG_NAMES, (name) => name.slice(0, 3));
  if (!pattern.startsWith("@") && pattern.split(" ").length !== 5) {
    throw new Error(`\`${value}\` must have five fields: minute, hour, day, month and weekday`);
  }
  try {
    assertCronPattern(pattern);
  } catch (error) {
    throw new Error(`\`${value}\` is not a cron pattern: ${messageOf(error).replace(/^CronPattern: /, "")}`);
  }
  return pattern;
});

export const cron = triggerKind({
  schema: z.strictObject({ cron: Pattern, timezone: z.optional(Zone) }),
  flags: {
    cron: { type: "list", placeholder: "PATTERN", help: "Fire on a cron schedule" },
    timezone: { type: "string", placeholder: "ZONE", help: "The time zone of --cron; the machine's unless given" },
  },
  describe: ({ cron, timezone }) => `cron ${cron}${timezone ? ` ${timezone}` : ""}`,
  timetable: (schedule) => ({
    id: `${schedule.cron.toLowerCase()} ${schedule.timezone ?? ""}`,
    after: (time) => nextCronSlot(schedule, time),
    passed: (first, now) => cronSlotsPassed(schedule, first, now),
    longestStepBackMs: 180 * MINUTE_MS,
    exported: { form: "cron", pattern: schedule.cron, timezone: schedule.timezone },
  }),
});
