import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { coalesced, persist, repeat } from "../background/chore.ts";
import type { Core } from "../core.ts";
import { type Claimed, claim, fullTenants, LEASE_MS, nextDueAt, type Room, reclaim, renew } from "../store/leases.ts";
import { execute, type Settlement } from "./execute.ts";
import { Live } from "./live.ts";

/** The start of a service's name as the owner of a run. A command's runs have another. */
export const SERVICE_OWNER = "service ";

/** Runs that are working, and runs in all, waiting ones included. One repository never gets all of either. */
const MOST_WORKING = 48;
const MOST_WORKING_OF_ONE = 16;
const MOST_LIVE = 4000;
const MOST_LIVE_OF_ONE = 2000;

/** Commands and other services queue runs without a word. */
const POLL_MS = 500;
/** A run that could not be renewed stops this far into its lease, so that it has ended when another service takes it. */
const HELD_PART = 0.9;

/** Holds the leases of this process's runs, and sees each to its end in the store. */
export class Dispatcher {
  readonly owner: string;
  /** Told of each run that ends. */
  onEnd: (run: Claimed, status: Settlement["status"]) => void = () => {};
  readonly #core: Core;
  readonly #live = new Set<Live>();
  readonly #ending = new Map<Live, Promise<void>>();
  readonly #kick: () => void;
  #isClaiming = false;
  #isDraining = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(core: Core, ownerKind: string) {
    this.#core = core;
    this.owner = ownerKind + randomUUID();
    this.#kick = coalesced(core, "starting runs", () => this.#claim());
    repeat(
      core,
      Math.min(core.settings.leaseMs, LEASE_MS) / 3,
      coalesced(core, "renewing leases", () => this.#renew()),
    );
  }

  get counts(): { working: number; waiting: number } {
    const waiting = [...this.#live].filter(({ isWaiting }) => isWaiting).length;
    return { working: this.#live.size - waiting, waiting };
  }

  /** Starts queued runs from now on. */
  start(): void {
    const core = this.#core;
    this.#isClaiming = true;
    core.bus.on("queued", this.#kick);
    const poll = async (): Promise<void> => {
      if (((await nextDueAt(core.sql.read, [])) ?? Infinity) <= Date.now() + POLL_MS) this.#kick();
    };
    repeat(core, POLL_MS, coalesced(core, "looking for queued runs", poll));
  }

  /** `heldMs` is what is left of its lease. */
  launch(run: Claimed, heldMs = LEASE_MS * HELD_PART): Promise<void> {
    const live: Live = new Live(run, () => (this.#isDraining ? this.#handOver(live) : this.#kick()));
    live.holdFor(heldMs);
    const ending = this.#see(live).finally(() => this.#ending.delete(live));
    this.#ending.set(live, ending);
    return ending;
  }

  /** Starts nothing more. Working runs get `graceMs` to end; a run that only waits goes back to its queue at once. */
  async drain(graceMs: number): Promise<void> {
    this.#isClaiming = false;
    this.#isDraining = true;
    clearTimeout(this.#timer);
    // A claim that is on its way to the store is launched first.
    await this.#core.sql.write(async () => {}).catch(() => {});
    for (const live of this.#live) if (live.isWaiting) this.#handOver(live);
    const within = (ms: number): Promise<unknown> =>
      Promise.race([Promise.all(this.#ending.values()), sleep(ms, undefined, { ref: false })]);
    await within(graceMs);
    for (const live of this.#live) this.#stop(live);
    await within(3000);
  }

  /** One that has written cannot be run again, so it gets its chance to end. */
  #handOver(live: Live): void {
    if (!live.hasWritten) this.#stop(live);
  }

  /** Called before a lease is asked for. Gives what is surely left of it at any later time. */
  #startLease(): () => number {
    const until = performance.now() + this.#core.settings.leaseMs * HELD_PART;
    return () => until - performance.now();
  }

  #stop(live: Live): void {
    live.cut("shutdown", "the service was stopped");
  }

  #room(): Room {
    const tenants = new Map<string, { working: number; live: number }>();
    let working = 0;
    for (const { run, isWaiting } of this.#live) {
      const tenant = tenants.get(run.tenant) ?? { working: 0, live: 0 };
      tenants.set(run.tenant, { working: tenant.working + Number(!isWaiting), live: tenant.live + 1 });
      working += Number(!isWaiting);
    }
    const { pool } = this.#core;
    const left = [...tenants].map(([name, used]): [string, number] => [
      name,
      pool.hasRoom(name) ? Math.min(MOST_WORKING_OF_ONE - used.working, MOST_LIVE_OF_ONE - used.live) : 0,
    ]);
    const isOpen = this.#isClaiming && pool.hasRoom();
    return {
      total: isOpen ? Math.min(MOST_WORKING - working, MOST_LIVE - this.#live.size) : 0,
      left: new Map(left),
      each: MOST_WORKING_OF_ONE,
    };
  }

  async #claim(): Promise<void> {
    if (!this.#isClaiming) return;
    const { claimed, dueAt, heldMs } = await this.#core.sql.write(async (query) => {
      const room = this.#room();
      const heldMs = this.#startLease();
      const claimed = await claim(query, this.owner, room, this.#core.settings.leaseMs);
      for (const { tenant } of claimed) room.left.set(tenant, (room.left.get(tenant) ?? room.each) - 1);
      const dueAt = claimed.length < room.total ? await nextDueAt(query, fullTenants(room)) : undefined;
      return { claimed, dueAt, heldMs };
    });
    for (const run of claimed) void this.launch(run, heldMs());
    clearTimeout(this.#timer);
    if (dueAt !== undefined && dueAt - Date.now() < POLL_MS) this.#timer = setTimeout(this.#kick, dueAt - Date.now());
  }

  async #see(live: Live): Promise<void> {
    const { sql, bus } = this.#core;
    this.#live.add(live);
    const { status, store } = await execute(this.#core, live);
    this.#live.delete(live);
    live.holdFor(undefined);
    // A primitive outlives a VM whose thread ended.
    if (status === "given back") live.cut("lease", "the run was given back");
    await persist(this.#core, `storing the end of run ${live.run.id}`, () => {
      const stored = sql.write(store);
      // Asked for now, the lane's next run is claimed in the same commit.
      this.#kick();
      return stored;
    });
    bus.send("finished", live.run.id);
    this.onEnd(live.run, status);
  }

  async #renew(): Promise<void> {
    const { sql, settings } = this.#core;
    const lives = [...this.#ending.keys()];
    const runs = lives.map(({ run }) => run);
    const heldMs = this.#startLease();
    const lost = new Set(runs.length > 0 ? await renew(sql, runs, settings.leaseMs) : []);
    for (const live of lives) {
      if (lost.has(live.run)) live.cut("lease", "the run's lease was lost");
      else if (this.#live.has(live)) live.holdFor(heldMs());
    }
    await reclaim(sql);
  }
}
