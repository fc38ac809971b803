import * as is from "../../runtime/github/api/shape.ts";
import { DISPOSABLE, Entries } from "./entries.ts";

/** By the chore's description: when a service last began it. */
export const choreStarts = new Entries("chore", is.number, DISPOSABLE);

/** Under the empty key: the time up to which GitHub's list of failed deliveries has been dealt with. */
export const redeliveredUpTo = new Entries("redelivery", is.number, DISPOSABLE);

/** Under the empty key: when the store was restored with no record of what had followed its backup. Nothing from before is made up for. */
export const lostUntil = new Entries("lost until", is.number, DISPOSABLE);
