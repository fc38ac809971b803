import { ownsProcess } from "../../runtime/base/process/ownership.ts";
import type { Bridge, Program } from "../../runtime/luau/program.ts";
import { MEMORY_SHARES, usedKib } from "./messages.ts";
import { WorkerThread } from "./thread.ts";

/** There are more threads than cores, because one long library call blocks its thread for up to ten seconds. */
const MAX_THREADS = 8;

/**
 * The worker threads that hold the VMs, many each, under one cap on their memory.
 * A tenant's VMs stay together, on a thread of their own while there are enough, so that it can only block itself.
 */
export class WorkerPool {
  readonly #memory = new Int32Array(new SharedArrayBuffer(MAX_THREADS * Int32Array.BYTES_PER_ELEMENT));
  readonly #maxKib: number;
  readonly #slots: (WorkerThread | undefined)[] = Array.from({ length: MAX_THREADS });

  constructor(maxBytes: number) {
    this.#maxKib = maxBytes / 1024;
  }

  get usedBytes(): number {
    return usedKib(this.#memory) * 1024;
  }

  /** Whether a run may start, as far as memory goes: anyone's, or this tenant's, which must leave as much as it holds. */
  hasCapacity(tenant?: string): boolean {
    const heldKib = tenant === undefined ? 0 : (this.#threadOf(tenant)?.tenants.get(tenant)?.kib ?? 0);
    return heldKib < this.#maxKib * MEMORY_SHARES.starting - usedKib(this.#memory);
  }

  /** Gives the function that runs this tenant's programs. */
  runnerFor(tenant: string): (program: Program, bridge: Bridge) => Promise<unknown[]> {
    return (program, bridge) => (this.#threadOf(tenant) ?? this.#leastBusy()).run(tenant, program, bridge);
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.close()));
  }

  get #threads(): WorkerThread[] {
    return this.#slots.filter((thread): thread is WorkerThread => thread?.isAlive === true);
  }

  #threadOf(tenant: string): WorkerThread | undefined {
    return this.#threads.find(({ tenants }) => tenants.has(tenant));
  }

  /** A thread is started when it is first wanted, and again if it ended. */
  #leastBusy(): WorkerThread {
    const [least] = this.#threads.sort(
      (a, b) => Number(a.isBlocked) - Number(b.isBlocked) || a.tenants.size - b.tenants.size,
    );
    const slot = this.#slots.findIndex((thread) => !thread?.isAlive);
    if (least && (least.tenants.size === 0 || slot < 0)) return least;
    const thread = new WorkerThread({
      memory: this.#memory.buffer as SharedArrayBuffer,
      slot,
      maxKib: this.#maxKib,
      isOwnProcess: ownsProcess(),
    });
    this.#slots[slot] = thread;
    return thread;
  }
}
