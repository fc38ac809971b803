import { setTimeout as sleep } from "node:timers/promises";
import { JouetError, messageOf } from "../runtime/base/errors.ts";
import type { Core } from "./core.ts";
import { Entries } from "./store/entries.ts";

type Place = Pick<Core, "log" | "signal">;

export const logFailure = ({ log, signal }: Place, doing: string, error: unknown): void => {
  if (!signal.aborted)
    log.error(error instanceof JouetError ? {} : { err: error }, `${doing} failed: ${messageOf(error)}`);
};

const PERSIST_MS = 1000;

/** Tries `work` until it succeeds or the service stops: what the store refuses now, it takes when it is back. */
export const persist = async (place: Place, doing: string, work: () => Promise<unknown>): Promise<void> => {
  for (let tries = 0; !place.signal.aborted; tries++) {
    try {
      return void (await work());
    } catch (error) {
      if (tries === 0) logFailure(place, doing, error);
      await sleep(PERSIST_MS);
    }
  }
};

/** A way to ask for `work`. It never overlaps itself, and runs once more if it was asked for meanwhile. */
export const coalesced = (place: Place, doing: string, work: () => Promise<unknown>): (() => void) => {
  let state: "idle" | "busy" | "asked again" = "idle";
  const run = async (): Promise<void> => {
    do {
      state = "busy";
      await work().catch((error: unknown) => logFailure(place, doing, error));
    } while ((state as string) === "asked again" && !place.signal.aborted);
    state = "idle";
  };
  return () => {
    if (state !== "idle") state = "asked again";
    else if (!place.signal.aborted) void run();
  };
};

/** Calls `ask` now and on an interval, until the service stops. */
export const repeat = ({ signal }: Pick<Core, "signal">, ms: number, ask: () => void): void => {
  const timer = setInterval(ask, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
  ask();
};

const RETRY_MS = 60_000;
const lastDone = new Entries<number>("chore");

/**
 * Work for the whole store that is due at each start, and then every `ms` at whichever service gets there first.
 * After a failure it is tried again sooner. Gives a way to ask for it out of turn.
 */
export const chore = (core: Core, doing: string, ms: number, work: () => Promise<void>): (() => void) => {
  let isOwed = true;
  const tickMs = Math.min(ms, RETRY_MS);
  const tick = coalesced(core, doing, async () => {
    const isDue = await core.sql.write(async (query) => {
      if (!isOwed && Date.now() - ((await lastDone.get(query, doing)) ?? 0) < ms - tickMs / 2) return false;
      await lastDone.set(query, doing, Date.now());
      return true;
    });
    if (!isDue) return;
    isOwed = false;
    await work().catch((error: unknown) => {
      isOwed = true;
      throw error;
    });
  });
  repeat(core, tickMs, tick);
  return () => {
    isOwed = true;
    tick();
  };
};
