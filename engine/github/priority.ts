/**
 * Who goes first when GitHub's limits run short.
 * - `merge`: a landing, and a gate that a landing is waiting for.
 * - `gate`: what a merge may come to need: gates, checks, and the engine's own reading of events and definitions.
 * - `normal`: any other routine.
 * - `sweep`: looking for work that no event asked for.
 */
export type Priority = (typeof PRIORITIES)[number];
export const PRIORITIES = ["merge", "gate", "normal", "sweep"] as const;

/** On whose behalf a request is sent. */
export interface Spender {
  /** The repository's name in lower case, or the key of an automation that has no repository. */
  tenant: string;
  /** The automation's key. Absent for the engine's own work. */
  automation?: string | undefined;
  /** The run's lane, by which a landing names the gate that it waits for. */
  lane?: string | undefined;
  priority: Priority;
}
