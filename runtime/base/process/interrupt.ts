import { JouetError } from "../errors.ts";
import { ownsProcess } from "./ownership.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** For a door: aborts when this process is told to stop. The same signal a second time ends it at once. */
export const interruptSignal = (): AbortSignal => {
  const controller = new AbortController();
  // Each request and each child process under way listens to it.
  process.getBuiltinModule("node:events").setMaxListeners(0, controller.signal);
  for (const name of STOP_SIGNALS) {
    process.once(name, () => controller.abort(new JouetError("interrupted", "interrupted", { fatal: true })));
  }
  return controller.signal;
};

/** Runs work that must clean up after itself, so that not even a second signal ends the process under it. */
export const holdingSignals = async <T>(work: () => Promise<T>): Promise<T> => {
  const hold = (): void => {};
  // A signal that nothing listens for would be lost.
  const held = STOP_SIGNALS.filter((name) => ownsProcess() && process.listenerCount(name) > 0);
  for (const name of held) process.on(name, hold);
  try {
    return await work();
  } finally {
    for (const name of held) process.off(name, hold);
  }
};
