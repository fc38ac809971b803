import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { choreStarts } from "../store/chores.ts";
import type { Sql } from "../store/sql.ts";
import type { Log } from "./log.ts";

/** What work that no caller waits for needs: somewhere to report failures, the time, and when to stop. */
export interface Background {
  log: Log;
  clock: Clock;
  /** Aborts when the engine stops. */
  signal: AbortSignal;
}

/** Logs "`doing` failed", with a stack only for an unexpected error. A failure while stopping is not logged. */
export const logFailure = ({ log, signal }: Omit<Background, "clock">, doing: string, error: unknown): void => {
  if (!signal.aborted)
    log.error(error instanceof JouetError ? {} : { err: error }, `${doing} failed: ${messageOf(error)}`);
};

/** Resolves when the time has passed or the engine stops, whichever is first. */
const pause = ({ clock, signal }: Omit<Background, "log">, ms: number): Promise<void> =>
  clock.sleep(ms, signal).catch(() => {});

const PERSIST_MS = 1000;

/** Tries `work` until it succeeds or the engine stops. It is for writes that must outlast an outage of the store. */
export const persist = async (background: Background, doing: string, work: () => Promise<unknown>): Promise<void> => {
  for (let tries = 0; !background.signal.aborted; tries++) {
    try {
      return void (await work());
    } catch (error) {
      if (tries === 0) logFailure(background, doing, error);
      await pause(background, PERSIST_MS);
    }
  }
};

/** Gives a function that starts `work`. The work never overlaps itself, and runs once more if asked for meanwhile. */
export const coalesced = (
  background: Omit<Background, "clock">,
  doing: string,
  work: () => Promise<unknown>,
): (() => void) => {
  let state: "idle" | "busy" | "asked again" = "idle";
  const run = async (): Promise<void> => {
    do {
      state = "busy";
      await work().catch((error: unknown) => logFailure(background, doing, error));
    } while ((state as string) === "asked again" && !background.signal.aborted);
    state = "idle";
  };
  return () => {
    if (state !== "idle") state = "asked again";
    else if (!background.signal.aborted) void run();
  };
};

/** Calls `tick` now and then every `ms`, until the engine stops. The clock's `sleep` must really wait. */
export const repeat = (background: Omit<Background, "log">, ms: number, tick: () => void): void => {
  if (background.signal.aborted) return;
  void pause(background, ms).then(() => repeat(background, ms, tick));
  tick();
};

const RETRY_MS = 60_000;

/**
 * Schedules upkeep of the whole store. It is due every `ms` at whichever service gets there first, and with `atStart`
 * also when a service starts. After a failure it is tried again sooner. Gives a function that asks for it out of turn.
 */
export const chore = (
  background: Background & { sql: Sql },
  doing: string,
  ms: number,
  work: () => Promise<void>,
  { atStart = false } = {},
): (() => void) => {
  let isOwed = atStart;
  const tickMs = Math.min(ms, RETRY_MS);
  const tick = coalesced(background, doing, async () => {
    const isDue = await background.sql.write(async (query) => {
      const now = background.clock.now();
      // A start that lies far ahead was recorded before the clock was put back.
      const sinceMs = Math.abs(now - ((await choreStarts.get(query, doing)) ?? 0));
      if (!isOwed && sinceMs < ms - tickMs / 2) return false;
      await choreStarts.set(query, doing, now);
      return true;
    });
    if (!isDue) return;
    isOwed = false;
    await work().catch((error: unknown) => {
      isOwed = true;
      throw error;
    });
  });
  repeat(background, tickMs, tick);
  return () => {
    isOwed = true;
    tick();
  };
};
