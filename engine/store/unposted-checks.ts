import { randomUUID } from "node:crypto";
import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries } from "./entries.ts";
import type { Infer } from "./format.ts";
import { CHECK_PLACE, type CheckPlace, placeKey } from "./gate-results.ts";
import type { Query } from "./sql.ts";

/** A check that GitHub does not have yet. It is stored before it is first sent, so a crash cannot lose it. */
const UnpostedCheck = is.object({
  ...CHECK_PLACE,
  /** Tells it from a later check in the same place. */
  id: is.string,
  /** The lane whose runs also write this check. */
  lane: is.optional(is.string),
  /** Why the last try failed. */
  reason: is.optional(is.string),
  tries: is.number,
  dueAt: is.number,
  at: is.number,
});
export type UnpostedCheck = Infer<typeof UnpostedCheck>;

/** What a check shows on GitHub. */
const CheckRun = is.object({
  name: is.string,
  /** Absent while it is in progress. */
  conclusion: is.optional(is.oneOf("success", "failure", "neutral")),
  output: is.object({ title: is.string, summary: is.string, annotations: is.optional(is.array(is.anything)) }),
});
export type CheckRun = Infer<typeof CheckRun>;

/** By `placeKey`. The list is read often, so the checks' texts are kept apart. */
export const unpostedChecks = new Entries("unposted check", UnpostedCheck);
export const unpostedTexts = new Entries("unposted text", CheckRun);

/** By lane: a digest of what it last reported, so that a run that has no news writes nothing. */
export const reported = new Entries("reported", is.string, { ...DISPOSABLE, lifeMs: 30 * DAY_MS });

export const addUnposted = async (query: Query, place: CheckPlace, check: CheckRun, lane?: string): Promise<void> => {
  const now = query.clock.now();
  await unpostedChecks.set(query, placeKey(place), { ...place, id: randomUUID(), lane, tries: 0, dueAt: now, at: now });
  await unpostedTexts.set(query, placeKey(place), check);
};

export const removeUnposted = async (query: Query, place: CheckPlace): Promise<void> => {
  await unpostedChecks.delete(query, placeKey(place));
  await unpostedTexts.delete(query, placeKey(place));
};

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 30 * 60_000;

/** Notes a try that failed, and puts the next one off. */
export const postponeUnposted = (query: Query, check: UnpostedCheck, reason: string, notBefore = 0): Promise<void> =>
  unpostedChecks.set(query, placeKey(check), {
    ...check,
    reason,
    tries: check.tries + 1,
    dueAt: Math.max(notBefore, query.clock.now() + Math.min(FIRST_RETRY_MS * 2 ** check.tries, LONGEST_RETRY_MS)),
  });
