/** The cache is small, since one parsed cron pattern takes 80 KB. */
const MOST_KEPT = 256;

/** A slow pure function with its latest answers kept. Thousands of automations share a few patterns and zones. */
export const remembering = <Args extends unknown[], T>(make: (...args: Args) => T): ((...args: Args) => T) => {
  const kept = new Map<string, T>();
  return (...args) => {
    const key = JSON.stringify(args);
    if (kept.size > MOST_KEPT) kept.clear();
    if (!kept.has(key)) kept.set(key, make(...args));
    return kept.get(key) as T;
  };
};
