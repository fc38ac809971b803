import { shortDigest } from "../../runtime/text/digest.ts";
import type { Automation } from "../automation/automation.ts";
import { controls } from "./controls.ts";
import { Entries } from "./entries.ts";
import type { Query } from "./sql.ts";

/**
 * Definitions that an agent wrote and no person has resumed. A pause alone goes by the name, so it would stop neither
 * a run that began under the old definition and is tried again, nor a service that has yet to see the next edit.
 */
const unapproved = new Entries<true>("unapproved");

const keyOf = (automation: Automation): string =>
  `${automation.key} ${shortDigest(JSON.stringify({ ...automation, line: 0 }))}`;

export const AWAITS_APPROVAL = "an agent defined it, and no person has run `jouet automation resume` since";

export const holdForApproval = async (query: Query, automation: Automation): Promise<void> => {
  await controls.set(query, automation.key, { ...(await controls.get(query, automation.key)), isPaused: true });
  await unapproved.set(query, keyOf(automation), true);
};

export const approve = (query: Query, automation: Automation): Promise<void> =>
  unapproved.delete(query, keyOf(automation));

export const awaitsApproval = async (query: Query, automation: Automation): Promise<boolean> =>
  (await unapproved.get(query, keyOf(automation))) ?? false;
