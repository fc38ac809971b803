const UNITS: [spelling: RegExp, ms: number][] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];

/** Milliseconds in `90s`, `1h30m`, `5 min` or `1d`. */
export const parseInterval = (value: unknown, leastSeconds: number): number => {
  const text = String(value).trim().toLowerCase();
  const parts = /^(\d{1,6}(\.\d+)? ?[a-z]+,? ?){1,5}$/.test(text) ? [...text.matchAll(/([\d.]+) ?([a-z]+)/g)] : [];
  const sizes = parts.map(
    ([, count, unit = ""]) => Number(count) * (UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN),
  );
  const ms = Math.round(sizes.reduce((sum, size) => sum + size, 0));
  if (parts.length === 0 || Number.isNaN(ms))
    throw new Error(`\`${value}\` is not an interval; write it like "30s", "5 min" or "1d"`);
  if (ms < leastSeconds * 1000) throw new Error(`\`${value}\` is less than the shortest allowed, ${leastSeconds}s`);
  return ms;
};
