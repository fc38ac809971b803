import { systemClock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import type { Claimed } from "../store/leases.ts";

/** Why the service itself ended a run. */
export class Cut extends JouetError {
  readonly why: "deadline" | "shutdown" | "lease";

  constructor(why: Cut["why"], message: string) {
    super(why === "deadline" ? "timeout" : "interrupted", message, { fatal: true });
    this.why = why;
  }
}

/** A pause this short is part of the work, such as a retry's. */
const SHORTEST_WAIT_MS = 1000;

/** A run that this process holds the lease of. */
export class Live {
  readonly run: Claimed;
  readonly signal: AbortSignal;
  /** While it only waits, it takes up none of the room for working runs. */
  isWaiting = false;
  /** From then on it cannot be made again. */
  hasWritten = false;
  readonly #controller = new AbortController();
  readonly #onWait: () => void;
  #expiry: NodeJS.Timeout | undefined;

  constructor(run: Claimed, onWait: () => void = () => {}) {
    this.run = run;
    this.signal = this.#controller.signal;
    this.#onWait = onWait;
  }

  cut(why: Cut["why"], message: string): void {
    this.#controller.abort(new Cut(why, message));
  }

  /** A service that cannot reach its store must stop the run before another may take it. Timers ignore the date. */
  holdFor(ms: number | undefined): void {
    clearTimeout(this.#expiry);
    if (ms !== undefined)
      this.#expiry = setTimeout(
        () => this.cut("lease", "the run's lease could not be renewed"),
        Math.max(0, ms),
      ).unref();
  }

  async waiting<T>(wait: Promise<T>): Promise<T> {
    this.isWaiting = true;
    this.#onWait();
    try {
      return await wait;
    } finally {
      this.isWaiting = false;
    }
  }

  readonly sleep = (ms: number, signal = this.signal): Promise<void> =>
    ms < SHORTEST_WAIT_MS ? systemClock.sleep(ms, signal) : this.waiting(systemClock.sleep(ms, signal));
}
