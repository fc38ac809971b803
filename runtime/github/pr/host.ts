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
  /** The pause between two looks at a PR. It may end early when the PR changes, and may last up to `leftMs`. */
  pause?(pr: Snapshot, ms: number, leftMs: number): Promise<void>;
}

export interface PrHost extends GitHubHost, PrHooks {}
