import type { Clock } from "../../runtime/base/clock.ts";

/** `setTimeout` on a given clock. Gives a function that cancels it. */
export const startTimer = (clock: Clock, ms: number, action: () => void): (() => void) => {
  const controller = new AbortController();
  const { signal } = controller;
  clock.sleep(Math.max(0, ms), signal).then(
    () => signal.aborted || action(),
    () => {},
  );
  return () => controller.abort("cancelled");
};

/** Resolves when `event` has happened or `ms` have passed, whichever is first. */
export const waitAtMost = (clock: Clock, ms: number, event: Promise<unknown>): Promise<void> =>
  new Promise((resolve, reject) => {
    const cancel = startTimer(clock, ms, resolve);
    void event.then(() => resolve(), reject).finally(cancel);
  });
