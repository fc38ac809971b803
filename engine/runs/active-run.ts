import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { startTimer } from "../background/timer.ts";
import type { ClaimedRun } from "../store/leases.ts";

/** The error with which the engine itself ends a run. */
export class RunCancelled extends JouetError {
  readonly why: "deadline" | "shutdown" | "lease";

  constructor(why: RunCancelled["why"], message: string) {
    super(why === "deadline" ? "timeout" : "interrupted", message, { fatal: true });
    this.why = why;
  }
}

/** A shorter pause, such as a retry's, counts as work and not as waiting. */
const SHORTEST_WAIT_MS = 1000;

/** A run whose lease this process holds. */
export class ActiveRun {
  readonly run: ClaimedRun;
  readonly signal: AbortSignal;
  /** The engine's clock, except that a long sleep marks the run as waiting. */
  readonly clock: Clock;
  /** A run that only waits uses none of the capacity for working runs. */
  isWaiting = false;
  /** A run that has written cannot be retried. */
  hasWritten = false;
  readonly #controller = new AbortController();
  readonly #engineClock: Clock;
  readonly #onWait: () => void;
  #cancelExpiry: (() => void) | undefined;

  constructor(run: ClaimedRun, clock: Clock, onWait: () => void = () => {}) {
    this.run = run;
    this.signal = this.#controller.signal;
    this.clock = { now: () => clock.now(), sleep: this.sleep };
    this.#engineClock = clock;
    this.#onWait = onWait;
  }

  cancel(why: RunCancelled["why"], message: string): void {
    this.#controller.abort(new RunCancelled(why, message));
  }

  /**
   * Cancels the run after `ms` unless this is called again, or never if `ms` is undefined.
   * A service that cannot reach its store must stop the run before another service may take it over.
   */
  expireLeaseIn(ms: number | undefined): void {
    this.#cancelExpiry?.();
    const expire = (): void => this.cancel("lease", "the run's lease could not be renewed");
    if (ms !== undefined) this.#cancelExpiry = startTimer(this.#engineClock, ms, expire);
  }

  /** Marks the run as waiting until `wait` settles. */
  async waiting<T>(wait: Promise<T>): Promise<T> {
    this.isWaiting = true;
    this.#onWait();
    try {
      return await wait;
    } finally {
      this.isWaiting = false;
    }
  }

  readonly sleep = (ms: number, signal = this.signal): Promise<void> => {
    const sleeping = this.#engineClock.sleep(ms, signal);
    return ms < SHORTEST_WAIT_MS ? sleeping : this.waiting(sleeping);
  };
}
