import type { AwaitedChange } from "../../base/host.ts";
import type { GitHubHost } from "../api/host.ts";
import type { Judgement } from "./judge.ts";
import type { OwnCheckFinder } from "./own-check.ts";
import type { Snapshot } from "./snapshot.ts";

/** How the door that started a run takes part in reading, judging and waiting for PRs. */
export interface PrHooks {
  /** Finds the check that stands for this very run, which is never waited for. */
  ownCheck?: OwnCheckFinder;
  /** Told of each verdict, for a door that shows it. */
  onJudged?(pr: Snapshot, judgement: Judgement): void;
  /** The pause between two looks at a PR, and at anything else that is awaited. It may park the run, as `Host.park` does. */
  pause?(pr: Snapshot, ms: number, leftMs: number, others?: AwaitedChange[]): Promise<void>;
}

export interface PrHost extends GitHubHost, PrHooks {}
