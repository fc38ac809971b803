import { hostname } from "node:os";
import { mayBeGate } from "../automation/automation.ts";
import type { AutomationRegistry } from "../automation/registry.ts";
import type { Trigger } from "../automation/triggers.ts";
import { sharedGates } from "../store/definitions.ts";
import type { Sql } from "../store/sql.ts";

/** One of the operator's gates, as far as it takes to tell which PRs it applies to. */
export interface SharedGate {
  name: string;
  repo?: string[] | undefined;
  /** Its triggers. Absent if a mistake in its definition hides them. */
  on?: Trigger[] | undefined;
}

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
  // The store checks the fields of a trigger that say which PRs it applies to, and no others are used.
  return ([...files.values()].flat() as SharedGate[]).filter(({ name }) => !own.has(name));
};
