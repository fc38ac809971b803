import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries } from "./entries.ts";
import type { Infer } from "./format.ts";

/** An open PR that an automation looked at, and what it was last waiting for. */
const WatchedPr = is.object({
  ref: is.string,
  title: is.string,
  url: is.string,
  automation: is.string,
  run: is.string,
  verdict: is.object({
    action: is.string,
    kind: is.oneOf("act", "wait", "done"),
    reason: is.string,
    command: is.optional(is.string),
  }),
  /** When the verdict came to be this one. */
  since: is.number,
});
export type WatchedPr = Infer<typeof WatchedPr>;

/** By lane. A PR that no run has looked at for a day is no longer being watched. */
export const watchedPrs = new Entries("watched", WatchedPr, { ...DISPOSABLE, lifeMs: DAY_MS });
