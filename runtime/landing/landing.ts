import type { PrTarget } from "../github/api/target.ts";
import type { LandingHost } from "./host.ts";
import type { LandOptions } from "./rules/options.ts";

/** One attempt to land one PR, and what it has done so far. */
export interface Landing {
  host: LandingHost;
  options: LandOptions;
  target: PrTarget;
  deadline: number;
  /** This and `updates` are as in `MergeFacts`. */
  pinnedHead: string | undefined;
  updates: Map<string, string>;
}
