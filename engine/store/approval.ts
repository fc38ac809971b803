import { shortDigest } from "../../runtime/base/text/digest.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { controls } from "./controls.ts";
import { Entries } from "./entries.ts";
import type { Query } from "./sql.ts";

/**
 * The definitions that an agent wrote and no person has resumed, by key and digest. A pause goes by the key alone, so it
 * would stop neither a retry of a run that began under the old definition, nor a service that has missed the next edit.
 * A definition that only reads is listed too, and may run for as long as its routine still only reads.
 */
const unapproved = new Entries("unapproved", is.boolean);

/** An automation's whole definition. Every field but `line` counts towards what was approved. */
interface Definition {
  key: string;
  line: number;
}

const keyOf = (automation: Definition): string =>
  `${automation.key} ${shortDigest(JSON.stringify({ ...automation, line: 0 }))}`;

export const AWAITS_APPROVAL =
  "it can change things, and no person has run `jouet automation resume` since an agent set it up";

export const markUnapproved = (query: Query, automation: Definition): Promise<void> =>
  unapproved.set(query, keyOf(automation), true);

/** Holds a paused definition that is being removed, since a service still has it for a moment after its pause is gone. */
export const keepPaused = async (query: Query, automation: Definition | undefined): Promise<void> => {
  if (automation && (await controls.get(query, automation.key))?.isPaused) await markUnapproved(query, automation);
};

export const holdForApproval = async (query: Query, automation: Definition): Promise<void> => {
  await controls.set(query, automation.key, { ...(await controls.get(query, automation.key)), isPaused: true });
  await markUnapproved(query, automation);
};

export const approve = (query: Query, automation: Definition): Promise<void> =>
  unapproved.delete(query, keyOf(automation));

export const awaitsApproval = (query: Query, automation: Definition): Promise<boolean> =>
  unapproved.has(query, keyOf(automation));
