import { eventually } from "./service.ts";

/** How far `hurry` skips between two tries. It is well below the shortest interval that a trigger can have. */
const HURRY_STEP_MS = 200;

/**
 * A clock that a test can move. Between moves it runs with real time, so that the short pauses of the code under test
 * end by themselves, however the threads and sockets that it waits for are scheduled.
 */
export const movableClock = (start?: string) => {
  let offsetMs = start ? Date.parse(start) - Date.now() : 0;
  const sleepers = new Set<(skippedMs: number) => void>();

  const clock = {
    now: () => Date.now() + offsetMs,

    sleep: (ms, signal) =>
      new Promise<void>((resolve, reject) => {
        signal.throwIfAborted();
        let dueAt = performance.now() + ms;
        let timer: NodeJS.Timeout | undefined;
        const settle = () => {
          clearTimeout(timer);
          sleepers.delete(shorten);
          signal.removeEventListener("abort", settle);
          if (signal.aborted) reject(signal.reason);
          else resolve();
        };
        const shorten = (skippedMs) => {
          dueAt -= skippedMs;
          clearTimeout(timer);
          timer = setTimeout(settle, Math.max(0, Math.ceil(dueAt - performance.now())));
        };
        sleepers.add(shorten);
        signal.addEventListener("abort", settle);
        shorten(0);
      }),

    /** Changes the time of day and wakes nobody, as a correction does, or a laptop's sleep. */
    set(time) {
      offsetMs = Date.parse(time) - Date.now();
    },

    /** Lets this much time pass at once, for the sleepers too. */
    skip(ms) {
      offsetMs += ms;
      for (const shorten of sleepers) shorten(ms);
    },

    /** `eventually`, for something that time alone brings about. */
    hurry: (check) =>
      eventually(async () => {
        try {
          return await check();
        } catch (error) {
          clock.skip(HURRY_STEP_MS);
          throw error;
        }
      }),
  };
  return clock;
};
