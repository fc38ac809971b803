import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries } from "./entries.ts";
import type { Infer } from "./format.ts";

/** The last time that a sweep fired one automation for one PR. */
const SweptPr = is.object({
  /** A digest of the PR and of the automations, as that sweep found them. */
  fingerprint: is.string,
  /** The ID of the run that it queued. */
  run: is.string,
  /** Set once that run is known to have left nothing to do: when to fire again even if nothing has changed. */
  restsUntil: is.optional(is.number),
});
export type SweptPr = Infer<typeof SweptPr>;

/** By the repository's ID, and within that by lane. Losing one costs a run for each of its PRs. */
export const sweptPrs = new Entries("swept", is.record(SweptPr), { ...DISPOSABLE, lifeMs: 30 * DAY_MS });
