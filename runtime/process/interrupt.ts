import { JouetError } from "../errors.ts";

/** For a door: aborts when this process is told to stop. The same signal a second time ends it at once. */
export const interruptSignal = (): AbortSignal => {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.once(name, () => controller.abort(new JouetError("interrupted", "interrupted", { fatal: true })));
  }
  return controller.signal;
};
