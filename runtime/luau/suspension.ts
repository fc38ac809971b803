import type { LuauInstance } from "./instance.ts";

/** Luau's deepest C stack takes about 50 KiB to save. Pages that are never written cost nothing. */
export const UNWIND_AREA_BYTES = 512 * 1024;

/** Two words: where the saved stack has reached, and where it must end. */
const AREA_HEADER_BYTES = 8;

/**
 * Asyncify saves the wasm's whole call stack and later rebuilds it. Unlike a coroutine's yield, that also works from
 * inside a sort comparator, a metamethod or an interrupt.
 */
export class Suspension {
  readonly #instance: LuauInstance;
  readonly #area: number;
  #phase: "running" | "unwinding" | "suspended" | "rewinding" = "running";

  constructor(instance: LuauInstance, area: number) {
    this.#instance = instance;
    this.#area = area;
  }

  /** Calls into the wasm. If it was suspended, the same call takes it back to the hook that suspended it. */
  enter(call: () => void): void {
    if (this.#phase === "suspended") {
      this.#phase = "rewinding";
      this.#instance.exports.asyncify_start_rewind(this.#area);
    }
    call();
    if (this.#phase === "unwinding") {
      this.#phase = "suspended";
      this.#instance.exports.asyncify_stop_unwind();
    }
  }

  /** For a hook, which must then return at once. */
  suspend(): void {
    const { heap, exports } = this.#instance;
    heap.setWord(this.#area, this.#area + AREA_HEADER_BYTES);
    heap.setWord(this.#area + 4, this.#area + UNWIND_AREA_BYTES);
    this.#phase = "unwinding";
    exports.asyncify_start_unwind(this.#area);
  }

  /** For a hook, before anything else: whether this call is the return from its own `suspend`. */
  resumed(): boolean {
    if (this.#phase !== "rewinding") return false;
    this.#phase = "running";
    this.#instance.exports.asyncify_stop_rewind();
    return true;
  }
}
