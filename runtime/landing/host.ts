import type { PrHost } from "../github/pr/host.ts";
import type { Verdict } from "../github/pr/judge.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";

export type GateAction = `gate_${string}` | "changed";

/** Why a gate, which is an automation whose check must pass first, keeps a PR from merging. */
export type GateVerdict = Verdict & { action: GateAction };

/** How a door that queues runs, and has many under way at once, takes part in a merge. */
export interface MergeHooks {
  /** When the run was asked for, where it may have been queued or restarted since. A merge covers no later push. */
  requestedAt?: number;
  /** Why the door's own gates do not let this head merge. It is asked again just before the merge is sent. */
  gateVerdict?(pr: Snapshot): Promise<GateVerdict | undefined>;
  /** Runs `work` while no other run has the same key. */
  exclusive?<T>(key: string, work: () => Promise<T>): Promise<T>;
}

export interface LandingHost extends PrHost, MergeHooks {}
