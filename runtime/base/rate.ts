/** At most `most` events in any `ms`. */
export class RateWindow {
  readonly #most: number;
  readonly #ms: number;
  /** When the last `most` events were, as a ring. */
  readonly #times: number[] = [];
  #count = 0;

  constructor(most: number, ms: number) {
    this.#most = most;
    this.#ms = ms;
  }

  /** How long until one more fits. */
  waitMs(now: number): number {
    return Math.max(0, (this.#times[this.#count % this.#most] ?? -Infinity) + this.#ms - now);
  }

  add(now: number): void {
    this.#times[this.#count++ % this.#most] = now;
  }
}
