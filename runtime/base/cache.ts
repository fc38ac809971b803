import { type Clock, systemClock } from "./clock.ts";

/** Answers that stay good for a while. Callers that ask at once share one look-up, and a failure is not kept. */
export class Cache<T> {
  readonly #lifeMs: number;
  readonly #clock: Clock;
  readonly #kept = new Map<string, { value: Promise<T>; until: number }>();

  constructor(lifeMs: number, clock: Clock = systemClock) {
    this.#clock = clock;
    this.#lifeMs = lifeMs;
  }

  get(key: string, make: () => Promise<T>): Promise<T> {
    const now = this.#clock.now();
    // Entries are in the order they expire.
    for (const [oldest, { until }] of this.#kept) {
      if (until > now) break;
      this.#kept.delete(oldest);
    }
    const kept = this.#kept.get(key);
    if (kept) return kept.value;
    const value = make();
    this.#kept.set(key, { value, until: now + this.#lifeMs });
    value.catch(() => this.#kept.get(key)?.value === value && this.#kept.delete(key));
    return value;
  }

  /** Forgets the entries whose keys start so. */
  forget(start = ""): void {
    for (const key of this.#kept.keys()) if (key.startsWith(start)) this.#kept.delete(key);
  }
}
