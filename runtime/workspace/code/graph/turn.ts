import { setImmediate } from "node:timers/promises";

/** Awaited between two files, so that a service goes on answering and an interrupt is heard. */
export type YieldToEventLoop = () => Promise<void>;

export const turnsUntil =
  (signal: AbortSignal): YieldToEventLoop =>
  async () => {
    await setImmediate();
    signal.throwIfAborted();
  };
