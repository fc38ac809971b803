import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries, MINUTE_MS } from "./entries.ts";
import type { Infer } from "./format.ts";
import { StoredRepo } from "./repo.ts";

// What webhooks have said of the CI on a commit. Each key starts with the repository's ID and the commit.

export const commitKey = (repoId: number, sha: string): string => `${repoId} ${sha} `;

/** By check suite and job: when it was last heard to be queued or running. Actions stops a job after six hours. */
export const runningJobs = new Entries("running job", is.number, {
  ...DISPOSABLE,
  lifeMs: 360 * MINUTE_MS,
  wordsInLock: 2,
});

/** By check suite and job, so that a job whose end is heard of before its start does not count as running. */
export const endedJobs = new Entries("ended job", is.number, { ...DISPOSABLE, lifeMs: 10 * MINUTE_MS });

/** The commits on which a job has lately failed. */
export const failedCommits = new Entries("failed commit", is.number, { ...DISPOSABLE, lifeMs: 10 * MINUTE_MS });

/** The commits for which a run waits that leaves out some of their jobs. */
export const filteredCommits = new Entries("filtered commit", is.number, { ...DISPOSABLE, lifeMs: 360 * MINUTE_MS });

/** An event whose `pr.changed` is put off. It stands for all that come on the commit until it is due. */
const DeferredEvent = is.object({ repo: StoredRepo, name: is.string, payload: is.anything, dueAt: is.number });
export type DeferredEvent = Infer<typeof DeferredEvent>;

/** By the PRs that the event lists. */
export const deferredEvents = new Entries("deferred event", DeferredEvent, { ...DISPOSABLE, lifeMs: DAY_MS });
