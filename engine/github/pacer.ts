import type { Clock } from "../../runtime/base/clock.ts";
import { RateWindow } from "../../runtime/base/rate.ts";

/** GitHub allows 80 requests that create content a minute, and 500 an hour. The defaults keep under both. */
const DEFAULT_PER_MINUTE = 60;
const CREATIONS_PER_HOUR = 480;
const BURST_MS = 5000;

/** A rate limiter for one account's writes, which keeps it under GitHub's secondary rate limits. */
export class WritePacer {
  readonly #clock: Clock;
  readonly #writes: RateWindow;
  readonly #creations: RateWindow;

  constructor(perMinute: number, clock: Clock) {
    this.#clock = clock;
    this.#writes = new RateWindow(Math.ceil((perMinute * BURST_MS) / 60_000), Math.max(BURST_MS, 60_000 / perMinute));
    this.#creations = new RateWindow(Math.ceil((CREATIONS_PER_HOUR * perMinute) / DEFAULT_PER_MINUTE), 3_600_000);
  }

  /** Resolves when one more write may go, and counts it. */
  async waitForTurn(method: string, sleep: (ms: number) => Promise<void>): Promise<void> {
    const windows = method === "POST" ? [this.#writes, this.#creations] : [this.#writes];
    const waitMs = (): number => Math.max(...windows.map((window) => window.waitMs(this.#clock.now())));
    while (waitMs() > 0) await sleep(waitMs());
    for (const window of windows) window.add(this.#clock.now());
  }
}
