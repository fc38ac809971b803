import { shortDigest } from "../../runtime/base/text/digest.ts";
import type { Automation } from "../automation/automation.ts";
import { controls } from "./controls.ts";
import { Entries } from "./entries.ts";
import type { Query } from "./sql.ts";

/**
 * Definitions that an agent wrote and no person has resumed. A pause alone goes by the name, so it would stop neither
 * a run that began under the old definition and is tried again, nor a service that has yet to see the next edit.
 * One that only reads is among them too, and runs for as long as its routine still only reads.
 */
const unapproved = new Entries<true>("unapproved");

const keyOf = (automation: Automation): string =>
  `${automation.key} ${shortDigest(JSON.stringify({ ...automation, line: 0 }))}`;

export const AWAITS_APPROVAL =
  "it can change things, and no person has run `jouet automation resume` since an agent set it up";

export const markUnapproved = (query: Query, automation: Automation): Promise<void> =>
  unapproved.set(query, keyOf(automation), true);

/** For a definition on its way out: a service still has it for a moment after its pause is gone. */
export const keepPaused = async (query: Query, automation: Automation | undefined): Promise<void> => {
  if (automation && (await controls.get(query, automation.key))?.isPaused) await markUnapproved(query, automation);
};

export const holdForApproval = async (query: Query, automation: Automation): Promise<void> => {
  await controls.set(query, automation.key, { ...(await controls.get(query, automation.key)), isPaused: true });
  await markUnapproved(query, automation);
};

export const approve = (query: Query, automation: Automation): Promise<void> =>
  unapproved.delete(query, keyOf(automation));

export const awaitsApproval = async (query: Query, automation: Automation): Promise<boolean> =>
  (await unapproved.get(query, keyOf(automation))) ?? false;
