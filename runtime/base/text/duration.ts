import { JouetError } from "../errors.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

const SPELLINGS: [spelling: RegExp, seconds: number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
  [/^(w|weeks?)$/, 604_800],
];

/** The one grammar of durations: the milliseconds in `0`, `90s`, `1h30m`, `5 min` or `1.5 days`, and else NaN. */
const millisecondsIn = (given: string): number => {
  const text = given.trim().toLowerCase();
  if (!/^(0|(\d{1,9}(\.\d+)? ?[a-z]+,? ?){1,9})$/.test(text)) return Number.NaN;
  let seconds = 0;
  for (const [, count, unit = ""] of text.matchAll(/([\d.]+) ?([a-z]+)/g))
    seconds += Number(count) * (SPELLINGS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
  return Math.round(seconds * 1000);
};

/**
 * The seconds in a duration, rounded up: Node's timers refuse a fraction of a millisecond, and no wait may poll GitHub
 * more often than once a second. `flag` names the flag that the text was given to.
 */
export const parseDuration = (text: string, flag?: string): number => {
  const ms = millisecondsIn(text);
  if (!Number.isNaN(ms)) return Math.ceil(ms / 1000);
  const prefix = flag ? `--${flag}: ` : "";
  throw new JouetError("usage", `${prefix}\`${text}\` is not a duration; write it like 90s, 10m or 1h30m`);
};

/** The milliseconds in a duration that has a lower limit, such as a schedule's. */
export const parseInterval = (value: unknown, leastSeconds: number): number => {
  const ms = millisecondsIn(String(value));
  if (Number.isNaN(ms)) throw new Error(`\`${value}\` is not an interval; write it like "30s", "5 min" or "1d"`);
  if (ms < leastSeconds * 1000) throw new Error(`\`${value}\` is less than the shortest allowed, ${leastSeconds}s`);
  return ms;
};

/** `0s`, `6m12s`, `1h1s`. */
export const formatElapsed = (ms: number): string => {
  let left = Math.max(0, Math.floor(ms / 1000));
  let text = "";
  for (const [unit, size] of UNITS.slice(1)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || "0s";
};

/** One unit, rounded down: `45s`, `12m`, `3h`, `2d`. */
export const formatAge = (ms: number): string => {
  const seconds = Math.max(0, ms / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
};
