import { randomUUID } from "node:crypto";
import type { CheckRun } from "../github/check-run.ts";
import { DAY_MS, Entries } from "./entries.ts";
import { type CheckPlace, placeKey } from "./gate-results.ts";
import type { Query } from "./sql.ts";

/** A check that GitHub does not have yet. It is stored before it is first sent, so a crash cannot lose it. */
export interface UnpostedCheck extends CheckPlace {
  /** Tells it from a later check in the same place. */
  id: string;
  /** The lane whose runs also write this check. */
  lane: string | undefined;
  /** Why the last try failed. */
  reason?: string;
  tries: number;
  dueAt: number;
  at: number;
}

/** By `placeKey`. The list is read often, so the checks' texts are kept apart. */
export const unpostedChecks = new Entries<UnpostedCheck>("unposted check");
export const unpostedTexts = new Entries<CheckRun>("unposted text");

/** By lane: a digest of what it last reported, so that a run that has no news writes nothing. */
export const reported = new Entries<string>("reported", 30 * DAY_MS);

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
