/** Turns the readings of a clock that can be set back into times that never decrease, for measuring intervals. */
export class SteadyTime {
  #latest = -Infinity;
  #setBackMs = 0;

  at(now: number): number {
    this.#setBackMs = Math.max(this.#setBackMs, this.#latest - now);
    this.#latest = now + this.#setBackMs;
    return this.#latest;
  }
}

/** At most `most` events in any `ms`. */
export class RateWindow {
  readonly #most: number;
  readonly #ms: number;
  readonly #time = new SteadyTime();
  /** When the last `most` events were, as a ring. */
  readonly #times: number[] = [];
  #count = 0;

  constructor(most: number, ms: number) {
    this.#most = most;
    this.#ms = ms;
  }

  /** How long until one more fits. */
  waitMs(now: number): number {
    return Math.max(0, (this.#times[this.#count % this.#most] ?? -Infinity) + this.#ms - this.#time.at(now));
  }

  add(now: number): void {
    this.#times[this.#count++ % this.#most] = this.#time.at(now);
  }
}
