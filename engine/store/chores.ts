import { Entries } from "./entries.ts";

/** By the chore's description: when a service last began it. */
export const choreStarts = new Entries<number>("chore");
