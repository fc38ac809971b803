import type { Core } from "../core.ts";
import { findRun, isOver } from "../store/history.ts";
import type { RunRow } from "../store/run-row.ts";

/** Another process may be the one to end it. */
const POLL_MS = 200;

/** The run once it is over, or as it is when the time is up. */
export const awaitRun = async (
  { sql, bus }: Pick<Core, "sql" | "bus">,
  id: string,
  ms: number,
  signal: AbortSignal,
): Promise<RunRow | undefined> => {
  const deadline = Date.now() + ms;
  let wake = (): void => {};
  const stop = bus.on("finished", (finished) => finished === id && wake());
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const run = await findRun(sql.read, id);
      if (!run || isOver(run) || Date.now() >= deadline || signal.aborted) return run;
      const timer = setTimeout(wake, Math.min(POLL_MS, deadline - Date.now()));
      await woken;
      clearTimeout(timer);
    }
  } finally {
    stop();
  }
};
