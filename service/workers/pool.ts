import { availableParallelism } from "node:os";
import type { Bridge, Program } from "../../runtime/luau/program.ts";
import { usedKib } from "./messages.ts";
import { Thread } from "./thread.ts";

/** Two at least: one long library call holds its thread for up to ten seconds. */
const SIZE = Math.min(Math.max(2, availableParallelism() - 1), 8);

/** The worker threads that hold the VMs, many each, under one cap on their memory. */
export class Pool {
  readonly #memory = new Int32Array(new SharedArrayBuffer(SIZE * Int32Array.BYTES_PER_ELEMENT));
  readonly #mostKib: number;
  readonly #threads: (Thread | undefined)[] = Array.from({ length: SIZE });

  constructor(mostBytes: number) {
    this.#mostKib = mostBytes / 1024;
  }

  get usedBytes(): number {
    return usedKib(this.#memory) * 1024;
  }

  get isFull(): boolean {
    return usedKib(this.#memory) >= this.#mostKib;
  }

  /** On the thread that is least busy. A thread is started when it is first wanted, and again if it died. */
  readonly run = (program: Program, bridge: Bridge): Promise<unknown[]> => {
    const loads = this.#threads.map((thread) => thread?.computing ?? 0);
    const slot = loads.indexOf(Math.min(...loads));
    let thread = this.#threads[slot];
    if (!thread?.isAlive) {
      Atomics.store(this.#memory, slot, 0);
      thread = new Thread({ memory: this.#memory.buffer as SharedArrayBuffer, slot, mostKib: this.#mostKib });
      this.#threads[slot] = thread;
    }
    return thread.run(program, bridge);
  };

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread?.close()));
  }
}
