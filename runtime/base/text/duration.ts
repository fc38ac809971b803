import { JouetError } from "../errors.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;
const SECONDS: Record<string, number> = Object.fromEntries(UNITS);

/** Seconds in `0`, `90s` or `1h30m`. `flag` names the flag that the text was given to. */
export const parseDuration = (text: string, flag?: string): number => {
  if (!/^(0|(\d{1,9}[hms]){1,9})$/.test(text)) {
    const prefix = flag ? `--${flag}: ` : "";
    throw new JouetError("usage", `${prefix}\`${text}\` is not a duration; write it like 90s, 10m or 1h30m`);
  }
  let seconds = 0;
  for (const [, count, unit = "s"] of text.matchAll(/(\d+)([hms])/g)) seconds += Number(count) * (SECONDS[unit] ?? 0);
  return seconds;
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
