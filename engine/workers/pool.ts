import type { Bridge, Program } from "../../runtime/luau/program.ts";
import { SHARES, usedKib } from "./messages.ts";
import { Thread } from "./thread.ts";

/** More than the cores that they need: one long library call holds its whole thread for up to ten seconds. */
const MOST_THREADS = 8;

/**
 * The worker threads that hold the VMs, many each, under one cap on their memory.
 * A tenant's VMs stay together, on a thread of their own while there are enough, so that it can only hold itself up.
 */
export class Pool {
  readonly #memory = new Int32Array(new SharedArrayBuffer(MOST_THREADS * Int32Array.BYTES_PER_ELEMENT));
  readonly #mostKib: number;
  readonly #slots: (Thread | undefined)[] = Array.from({ length: MOST_THREADS });

  constructor(mostBytes: number) {
    this.#mostKib = mostBytes / 1024;
  }

  get usedBytes(): number {
    return usedKib(this.#memory) * 1024;
  }

  /** Whether a run may start, as far as memory goes: anyone's, or this tenant's. */
  hasRoom(tenant?: string): boolean {
    return tenant === undefined
      ? usedKib(this.#memory) < this.#mostKib * SHARES.starting
      : (this.#homeOf(tenant)?.tenants.get(tenant)?.kib ?? 0) < this.#mostKib * SHARES.tenant;
  }

  engineOf(tenant: string): (program: Program, bridge: Bridge) => Promise<unknown[]> {
    return (program, bridge) => (this.#homeOf(tenant) ?? this.#leastBusy()).run(tenant, program, bridge);
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.close()));
  }

  get #threads(): Thread[] {
    return this.#slots.filter((thread): thread is Thread => thread?.isAlive === true);
  }

  #homeOf(tenant: string): Thread | undefined {
    return this.#threads.find(({ tenants }) => tenants.has(tenant));
  }

  /** A thread is started when it is first wanted, and again if it ended. */
  #leastBusy(): Thread {
    const [least] = this.#threads.sort(
      (a, b) => Number(a.isHeldUp) - Number(b.isHeldUp) || a.tenants.size - b.tenants.size,
    );
    const slot = this.#slots.findIndex((thread) => !thread?.isAlive);
    if (least && (least.tenants.size === 0 || slot < 0)) return least;
    const thread = new Thread({ memory: this.#memory.buffer as SharedArrayBuffer, slot, mostKib: this.#mostKib });
    this.#slots[slot] = thread;
    return thread;
  }
}
