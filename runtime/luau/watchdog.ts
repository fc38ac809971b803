import { Script } from "node:vm";

const SLOT_NAME = "jouet.luau.watched";
const SLOT = Symbol.for(SLOT_NAME);
const slots = globalThis as { [SLOT]?: (() => void) | undefined };

let trampoline: Script | undefined;

const isTimeout = (error: unknown): boolean =>
  (error as { code?: unknown } | undefined)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";

/**
 * Runs `action`, and returns false if it had to be stopped after `ms`. A built-in such as `table.move` can run for
 * minutes without an interrupt, and only a script's timeout can stop wasm on its own thread.
 */
export const finishesWithin = (ms: number, action: () => void): boolean => {
  trampoline ??= new Script(`globalThis[Symbol.for("${SLOT_NAME}")]()`);
  slots[SLOT] = action;
  try {
    trampoline.runInThisContext({ timeout: Math.min(Math.ceil(ms), 2 ** 31), displayErrors: false });
    return true;
  } catch (error) {
    if (isTimeout(error)) return false;
    throw error;
  } finally {
    slots[SLOT] = undefined;
  }
};
