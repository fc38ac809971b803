import { DAY_MS, Entries } from "./entries.ts";
import { enqueue, type Fire } from "./queue.ts";
import type { StoredRepo } from "./repo.ts";
import type { Query } from "./sql.ts";

/** One automation's check on one commit. `pr` is 0 for a merge group's commit. */
export interface CheckPlace {
  repo: StoredRepo;
  pr: number;
  head: string;
  automationKey: string;
}

export const prPrefix = (repo: StoredRepo, pr: number): string => `${repo.id} ${pr} `;

export const placeKey = ({ repo, pr, head, automationKey }: CheckPlace): string =>
  `${prPrefix(repo, pr)}${head} ${automationKey}`;

/**
 * `started` stays if the run never ends. `landing` is a run that asked to merge the PR, and so has nothing against it.
 * `queued` is a run that found the PR in the merge queue, and waits for nothing else.
 */
export type GateOutcome = "started" | "passed" | "pending" | "queued" | "failed" | "landing";

/** The latest run of an automation with a check on one head of one PR. */
export interface GateResult extends CheckPlace {
  outcome: GateOutcome;
  run: string;
  /** The first line of its report. */
  title?: string;
  /** Digests of the routine and its arguments, and of the PR, as the run found them. */
  version: string;
  fingerprint: string;
  prUpdatedAt: string | undefined;
  at: number;
}

/** By `placeKey`. They never expire, and are dropped once their commit is no open PR's head. */
export const gateResults = new Entries<GateResult>("gate result");

/** By lane: why a fire for that PR was skipped. The automation's next run there clears it. */
export const missedFires = new Entries<string>("missed fire", 365 * DAY_MS);

/** A landing that a gate held, with the fire that looks at it again. */
interface HeldLanding {
  gateKey: string;
  fire: Fire;
}

/** By `prPrefix` and the landing automation's key. Each look over the open PRs renews one that is still held. */
export const heldLandings = new Entries<HeldLanding>("held landing", DAY_MS);

/** Queues the held landings again: those of one gate or all, on one PR or all. */
export const releaseLandings = async (query: Query, gateKey?: string, prefix = ""): Promise<void> => {
  for (const [key, held] of await heldLandings.all(query, prefix)) {
    if (gateKey !== undefined && held.gateKey !== gateKey) continue;
    await heldLandings.delete(query, key);
    await enqueue(query, held.fire);
  }
};

/** A merge group whose head needs the checks of its PR's gates. */
export interface QueuedGroup {
  repo: StoredRepo;
  pr: number;
  head: string;
  /** The keys of the automations that this group's event fired. They report for themselves. */
  selfReporting: string[];
  /** What each check was last given to show, by the automation's key. */
  shown: Record<string, string>;
  /** When to look at the gates next. Absent while none is running. */
  dueAt: number | undefined;
  looks: number;
}

/** By `prPrefix` and the group's head. GitHub gives a group's checks six hours at most. */
export const queuedGroups = new Entries<QueuedGroup>("merge group", DAY_MS);

/** Wakes whatever waits for this gate on this PR. */
export const announceResult = async (query: Query, place: CheckPlace, hasPassed: boolean): Promise<void> => {
  const prefix = prPrefix(place.repo, place.pr);
  if (hasPassed) await releaseLandings(query, place.automationKey, prefix);
  for (const [key, group] of await queuedGroups.all(query, prefix))
    await queuedGroups.set(query, key, { ...group, dueAt: query.clock.now(), looks: group.looks + 1 });
};
