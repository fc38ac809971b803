import { hostname } from "node:os";
import { mayBeGate } from "../automation/automation.ts";
import type { AutomationRegistry } from "../automation/registry.ts";
import type { Trigger } from "../automation/triggers.ts";
import { Entries, MINUTE_MS } from "../store/entries.ts";
import type { Sql } from "../store/sql.ts";

/** One of the operator's gates, as far as it takes to tell which PRs it applies to. */
export interface SharedGate {
  name: string;
  repo?: string[] | undefined;
  /** Absent if a mistake hides them. */
  on?: Trigger[] | undefined;
}

export const SHARE_EVERY_MS = MINUTE_MS;

/** By `fileKey`. They expire, so that a machine that is gone for good holds nothing. */
const sharedGates = new Entries<SharedGate[]>("operator's gates", 5 * SHARE_EVERY_MS);

const fileKey = ({ operatorPath }: AutomationRegistry): string => `${hostname()} ${operatorPath}`;

const ownGates = ({ operator, operatorProblems }: AutomationRegistry): SharedGate[] => [
  ...operator.filter(mayBeGate).map(({ name, repo, on }) => ({ name, repo, on })),
  ...operatorProblems.flatMap(({ automation: name, possibleGate }) =>
    name && possibleGate ? { name, ...possibleGate } : [],
  ),
];

/** Machines that share a store each read their own automations file, and one that lacks a gate must not merge past it. */
export const shareGates = (sql: Sql, registry: AutomationRegistry): Promise<void> =>
  sql.write((query) => sharedGates.set(query, fileKey(registry), ownGates(registry)));

/** The gates that another service has in its operator's file, and this machine lacks. */
export const gatesOfOtherMachines = async (sql: Sql, registry: AutomationRegistry): Promise<SharedGate[]> => {
  const files = await sharedGates.all(sql.read);
  files.delete(fileKey(registry));
  const own = new Set(ownGates(registry).map(({ name }) => name));
  return [...files.values()].flat().filter(({ name }) => !own.has(name));
};
