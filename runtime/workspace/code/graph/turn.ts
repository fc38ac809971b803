import { setImmediate } from "node:timers/promises";

/** Awaited between two files, so that a service goes on answering and an interrupt is heard. */
export type Turn = () => Promise<void>;

export const turnsUntil =
  (signal: AbortSignal): Turn =>
  async () => {
    await setImmediate();
    signal.throwIfAborted();
  };
