import type { Clock } from "../../runtime/base/clock.ts";
import type { Bus } from "../background/bus.ts";
import { waitAtMost } from "../background/timer.ts";
import { findRun, isOver } from "../store/history.ts";
import type { RunRow } from "../store/run-row.ts";
import type { Sql } from "../store/sql.ts";

/** The store is polled too, because another process may end the run. */
const POLL_MS = 200;

/** The run once it is over, or as it is when the time is up. */
export const awaitRun = async (
  { sql, bus, clock }: { sql: Sql; bus: Bus; clock: Clock },
  id: string,
  ms: number,
  signal: AbortSignal,
): Promise<RunRow | undefined> => {
  const deadline = clock.now() + ms;
  let wake = (): void => {};
  const stop = bus.on("finished", (finished) => finished === id && wake());
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const run = await findRun(sql.read, id);
      if (!run || isOver(run) || clock.now() >= deadline || signal.aborted) return run;
      await waitAtMost(clock, Math.min(POLL_MS, deadline - clock.now()), woken);
    }
  } finally {
    stop();
  }
};
