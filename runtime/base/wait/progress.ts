import type { Progress } from "../host.ts";
import { formatElapsed } from "../text/duration.ts";

/** A wait's state as a line of a log. */
export const progressLine = ({ label, state, startedAt }: Progress, now: number): string =>
  `[${formatElapsed(now - startedAt)}] ${label}: ${state}`;
