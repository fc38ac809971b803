import type { PrTarget } from "../github/api/target.ts";
import type { Verdict } from "../github/pr/judge.ts";
import type { LandingHost } from "./host.ts";
import type { LandOptions } from "./rules/options.ts";

/** One attempt to land one PR, and what it has done so far. */
export interface Landing {
  host: LandingHost;
  options: LandOptions;
  target: PrTarget;
  deadline: number;
  /** The only head that may merge: the one named, the one once judged ready, or the one our update made. */
  pinned: string | undefined;
  /** The heads that this run's updates made, each with the head before it. */
  updates: Map<string, string>;
  /** The REST path of the PR or issue that this one was last found to wait for. */
  awaitedPath?: string;
}

/** Why a gate does not let a PR through. */
export type Hold =
  /** It is not one of the PRs that were asked for, which is no failure. */
  { kind: "skipped"; reason: string } | Stuck;

export type Stuck = { kind: "stuck"; next: Verdict };

export const skipped = (reason: string): Hold => ({ kind: "skipped", reason });

export const stuck = (action: string, reason: string, command: string, kind: Verdict["kind"] = "act"): Stuck => ({
  kind: "stuck",
  next: { action, kind, reason, command },
});
