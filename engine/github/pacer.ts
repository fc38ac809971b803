import type { Clock } from "../../runtime/base/clock.ts";
import { SteadyTime } from "../../runtime/base/rate.ts";
import { startTimer } from "../background/timer.ts";
import { MINUTE_MS } from "../store/entries.ts";
import { PRIORITIES, type Spender } from "./priority.ts";
import { type Charge, Shares } from "./shares.ts";

/** GitHub allows 80 requests that create content a minute, and 500 an hour. The default of 60 a minute keeps under both. */
const CREATIONS_PER_HOUR_FOR_EACH_A_MINUTE = 8;
const HOUR_MS = 60 * MINUTE_MS;
/** This much of the rate can be used at once after a rest, and a merge may borrow as much again from the future. */
const BURST_MS = 5000;
/** Creations come back one by one as they turn an hour old, so less is held back for others than of a quota. */
const CAUTION = 1 / 2;

/** A write's turn did not come within its `patienceMs`, or clearly would not. */
export class WriteLimitReached extends Error {
  constructor() {
    super("the limit on writes did not let it through in time");
  }
}

export interface TurnRequest {
  method: string;
  spender: Spender;
  signal: AbortSignal;
  /** For a write that is kept elsewhere and tried again. Any other waits for as long as it takes. */
  patienceMs?: number | undefined;
  /** Wraps the wait, if there is one. */
  whileWaiting?: ((wait: Promise<void>) => Promise<void>) | undefined;
}

interface Waiter {
  spender: Spender;
  creates: boolean;
  grant(): void;
}

/**
 * A fair queue for one account's writes, which keeps it under GitHub's secondary rate limits. A token bucket sets the
 * rate. Merges go first; then the tenants take turns, and each sends its most urgent write.
 */
export class WritePacer {
  readonly #clock: Clock;
  readonly #time = new SteadyTime();
  readonly #msPerWrite: number;
  readonly #burst: number;
  readonly #maxCreations: number;
  /** In the order of arrival. */
  readonly #waiters = new Set<Waiter>();
  /** For each tenant, the number of its last turn. */
  readonly #lastTurns = new Map<string, number>();
  /** Those of the last hour, oldest first. */
  readonly #creations: { at: number; charge: Charge }[] = [];
  readonly #shares = new Shares();
  #turns = 0;
  #tokens: number;
  #now = -Infinity;
  #cancelTimer: (() => void) | undefined;

  constructor(perMinute: number, clock: Clock) {
    this.#clock = clock;
    this.#msPerWrite = MINUTE_MS / perMinute;
    this.#burst = BURST_MS / this.#msPerWrite;
    this.#tokens = Math.ceil(this.#burst);
    this.#maxCreations = perMinute * CREATIONS_PER_HOUR_FOR_EACH_A_MINUTE;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  /** Resolves when one more write may go, and counts it. */
  async takeTurn({ method, spender, signal, patienceMs, whileWaiting }: TurnRequest): Promise<void> {
    signal.throwIfAborted();
    const waiter: Waiter = { spender, creates: method === "POST", grant: () => {} };
    this.#waiters.add(waiter);
    this.#serve();
    if (!this.#waiters.has(waiter)) return;

    let cancelPatience: (() => void) | undefined;
    let onAbort = (): void => {};
    const turn = new Promise<void>((resolve, reject) => {
      waiter.grant = resolve;
      onAbort = () => reject(signal.reason);
      signal.addEventListener("abort", onAbort);
      if (patienceMs === undefined) return;
      const ms = this.#shortestWaitMs(waiter) > patienceMs ? 0 : patienceMs;
      cancelPatience = startTimer(this.#clock, ms, () => reject(new WriteLimitReached()));
    });
    try {
      await (whileWaiting?.(turn) ?? turn);
    } finally {
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0) this.#cancelTimer?.();
      cancelPatience?.();
      signal.removeEventListener("abort", onAbort);
    }
  }

  /** Moves the waiting writes of the gate in this lane up among the merges, since a landing is waiting for it. */
  promote(lane: string): void {
    const awaited = [...this.#waiters].filter(({ spender }) => spender.lane === lane && spender.priority === "gate");
    for (const waiter of awaited) waiter.spender = { ...waiter.spender, priority: "merge" };
    if (awaited.length > 0) this.#serve();
  }

  /** Grants every turn that is due, and sets a timer for the next. */
  #serve(): void {
    this.#cancelTimer?.();
    this.#catchUp();
    for (let waiter = this.#next(); waiter; waiter = this.#next()) this.#grant(waiter);
    if (this.#waiters.size === 0) return;
    const nextTokenMs = (Math.floor(this.#tokens) + 1 - this.#tokens) * this.#msPerWrite;
    // Time that passes while the clock is set back is lost, so no sleep is longer than what may be lost.
    const ms = Math.min(this.#tokens < 1 ? nextTokenMs : this.#nextCreationMs(), MINUTE_MS);
    this.#cancelTimer = startTimer(this.#clock, Math.ceil(ms), () => this.#serve());
  }

  #catchUp(): void {
    const now = this.#time.at(this.#clock.now());
    this.#tokens = Math.min(Math.ceil(this.#burst), this.#tokens + (now - this.#now) / this.#msPerWrite);
    this.#now = now;
    for (let [oldest] = this.#creations; oldest && oldest.at <= now - HOUR_MS; [oldest] = this.#creations) {
      this.#shares.refund(oldest.charge);
      this.#creations.shift();
    }
  }

  /** The first in line of those that may write now. */
  #next(): Waiter | undefined {
    let first: Waiter | undefined;
    for (const waiter of this.#waiters) {
      if (this.#tokensLacking(waiter) > 0 || (first && this.#compare(waiter, first) >= 0)) continue;
      if (!waiter.creates || this.#quote(waiter)) first = waiter;
    }
    return first;
  }

  #compare({ spender: a }: Waiter, { spender: b }: Waiter): number {
    return (
      Number(b.priority === "merge") - Number(a.priority === "merge") ||
      (this.#lastTurns.get(a.tenant) ?? 0) - (this.#lastTurns.get(b.tenant) ?? 0) ||
      PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority)
    );
  }

  #grant(waiter: Waiter): void {
    const charge = waiter.creates ? this.#quote(waiter) : undefined;
    if (charge) {
      this.#shares.take(charge);
      this.#creations.push({ at: this.#now, charge });
    }
    this.#tokens--;
    this.#lastTurns.set(waiter.spender.tenant, ++this.#turns);
    this.#waiters.delete(waiter);
    waiter.grant();
  }

  #quote({ spender }: Waiter): Charge | undefined {
    const limit = this.#maxCreations;
    return this.#shares.quote(spender, 1, { limit, left: limit - this.#creations.length, caution: CAUTION });
  }

  #tokensLacking({ spender }: Waiter): number {
    return 1 - this.#tokens - (spender.priority === "merge" ? Math.floor(this.#burst) : 0);
  }

  #nextCreationMs(): number {
    return (this.#creations[0]?.at ?? this.#now) + HOUR_MS - this.#now;
  }

  /** How long the write would wait with nobody ahead of it. */
  #shortestWaitMs(waiter: Waiter): number {
    const creationMs = waiter.creates && !this.#quote(waiter) ? this.#nextCreationMs() : 0;
    return Math.max(this.#tokensLacking(waiter) * this.#msPerWrite, creationMs);
  }
}
