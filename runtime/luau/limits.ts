import { JouetError } from "../base/errors.ts";
import { MAX_MEMORY_BYTES } from "./layout.ts";

export interface Limits {
  /** Time spent running Luau between two refilling calls. */
  timeMs: number;
  /** Calls, returns and loop turns between two refilling calls. */
  interrupts: number;
  /** The whole wasm heap, garbage included. The default is also the most that the binary allows. */
  memoryBytes: number;
}

export const DEFAULT_LIMITS: Limits = { timeMs: 10_000, interrupts: 50_000_000, memoryBytes: MAX_MEMORY_BYTES };

const count = (n: number): string => (n % 1e6 === 0 ? `${n / 1e6} million` : String(n));

const DESCRIPTIONS: Record<keyof Limits, (value: number) => string> = {
  timeMs: (ms) => `time limit exceeded: ran for ${ms / 1000} s without calling a primitive`,
  interrupts: (n) => `interrupt limit exceeded: ${count(n)} interrupts without calling a primitive`,
  memoryBytes: (bytes) => `memory limit exceeded: needs more than ${bytes / 2 ** 20} MiB`,
};

/** Fatal, so that a `pcall` in a VM that is waiting for this one does not catch it either. */
export const limitError = (limits: Limits, limit: keyof Limits, place: string): JouetError =>
  new JouetError("failed", `${place}: ${DESCRIPTIONS[limit](limits[limit])}`, { fatal: true });
