import { isTable } from "../../base/collections.ts";
import { REDACTED } from "../../base/text/redact.ts";

// A stored log holds no secret, so a result that had one is read again when the run resumes.

/** Whether any string in the value has had something taken out. */
export const hasRedactions = (value: unknown): boolean =>
  typeof value === "string" ? value.includes(REDACTED) : isTable(value) && Object.values(value).some(hasRedactions);

/**
 * The logged value, with each redacted string taken from the same place in a fresh one, if it is the same but for its
 * secrets. All else stays as it was logged, so the routine takes the same path. `isWhole` says that none was left.
 */
export const withSecretsRestored = (
  logged: unknown,
  fresh: unknown,
  redact: (text: string) => string,
): { value: unknown; isWhole: boolean } => {
  let isWhole = true;
  const restore = (old: unknown, now: unknown): unknown => {
    if (isTable(old)) {
      const restored = Object.entries(old).map(([key, item]) => [
        key,
        restore(item, isTable(now) ? now[key] : undefined),
      ]);
      return Array.isArray(old) ? restored.map(([, item]) => item) : Object.fromEntries(restored);
    }
    if (!hasRedactions(old)) return old;
    if (typeof now === "string" && (old === REDACTED || redact(now) === old)) return now;
    isWhole = false;
    return old;
  };
  const value = restore(logged, fresh);
  return { value, isWhole };
};
