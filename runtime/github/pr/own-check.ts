import type { Check } from "./checks.ts";

/** The check that a run shows up as on a PR. Waiting for it would be waiting for oneself. */
export type OwnCheck =
  /** A job, in this run of its workflow and in any other. */
  | { kind: "job"; name: string; workflowId: number }
  /** A check that an App keeps. */
  | { kind: "app"; name: string; appId: number };

/** Given a head's checks and runs, so that it only has to ask GitHub when they may hold it. */
export type OwnCheckFinder = (checks: Check[]) => Promise<OwnCheck | undefined>;

export const isInOwnWorkflow = (own: OwnCheck | undefined, { run }: Check): boolean =>
  own?.kind === "job" && run?.workflowId === own.workflowId;

/** A run of our own workflow is ours as well: it cannot end before we do, and a queued one may be waiting for us. */
export const isOwn = (own: OwnCheck | undefined, check: Check): boolean => {
  if (own?.kind === "app") return check.app?.id === own.appId && check.name === own.name;
  return isInOwnWorkflow(own, check) && (check.kind === "run" || check.name === own?.name);
};
