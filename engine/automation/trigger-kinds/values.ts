import { Cron } from "croner";
import { TomlDate } from "smol-toml";
import * as z from "zod/mini";
import { messageOf } from "../../../runtime/base/errors.ts";
import { remembering } from "../../../runtime/base/remembering.ts";
import { parseInterval } from "../../../runtime/base/text/interval.ts";
import { parseTime } from "../../../runtime/base/text/time.ts";

/** A value that `read` turns into what the service uses. Whatever it throws is the message. */
export const readAs = <T>(read: (value: unknown) => T) =>
  z.pipe(
    z.unknown(),
    z.transform((input, context): T => {
      try {
        return read(input);
      } catch (error) {
        context.issues.push({ code: "custom", message: messageOf(error), input });
        return z.NEVER;
      }
    }),
  );

/** A list, or its one item. */
export const Names = z.pipe(
  z.transform((value) => [value].flat()),
  z.array(z.string()),
);

export const interval = (leastSeconds: number) => readAs((value) => parseInterval(value, leastSeconds));

/** Epoch milliseconds, from a string or a TOML date. */
export const Instant = readAs((value) => {
  const text = value instanceof TomlDate ? value.toISOString().replace(/\.000\b/, "") : String(value);
  if (/^\d{4}-\d\d-\d\d$/.test(text.trim()))
    throw new Error(`\`${text}\` has no time or zone; write it like ${text.trim()}T09:00:00Z`);
  return parseTime(text);
});

const zoneNamed = remembering(
  (timeZone: string) => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
);

export const Zone = readAs((value) => {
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

export const CronPattern = readAs((value) => {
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
