import type { Current, Host, RoutineEvent } from "../../base/host.ts";
import type { GitHub } from "./client.ts";

/** A host that can reach GitHub, and knows which repository and PR are meant when none is named. */
export interface GitHubHost extends Host {
  github(): Promise<GitHub>;
  current: Current;
  event: RoutineEvent | undefined;
}
