import type { GitHubHost } from "../github/api/host.ts";
import type { Bridge, Program } from "../luau/program.ts";

/** Everything the runtime knows of the world. A door supplies one. */
export interface RoutineHost extends GitHubHost {
  /** Runs Luau somewhere else than on this thread. */
  runLuau?(program: Program, bridge: Bridge): Promise<unknown[]>;
}
