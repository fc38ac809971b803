import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries, MINUTE_MS } from "./entries.ts";

// A depth counts the runs in a chain, each started by a write of the one before. The keys are `repo#number`.

const RECENT = { ...DISPOSABLE, lifeMs: 5 * MINUTE_MS };

/** The depth of our latest write to a PR or an issue, and under `repo#`, to the rest of a repository. */
export const writeDepths = new Entries("write depth", is.number, RECENT);

/** The depth of our latest write that may have changed a PR's head, labels or state. A comment does not. */
export const changeDepths = new Entries("change depth", is.number, RECENT);

/** The depth at which we opened a PR. It carries the chain over CI, whose events are not ours. */
export const openingDepths = new Entries("birth depth", is.number, { ...DISPOSABLE, lifeMs: DAY_MS });
