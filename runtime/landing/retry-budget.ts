import type { JouetError } from "../base/errors.ts";
import { TransientError } from "../github/api/failures.ts";
import type { Landing } from "./landing.ts";

const REFUSAL_PAUSE_MS = 1000;
const MAX_REFUSALS = 6;
/** The first pause lets a merge whose answer was lost finish, so that it is seen and not sent again. */
const OUTAGE_PAUSES_MS = [5, 10, 20, 40, 60, 60, 60, 60, 60, 60].map((seconds) => seconds * 1000);
const [FIRST_OUTAGE_PAUSE_MS = 0] = OUTAGE_PAUSES_MS;

/**
 * The retries that a landing has left. The PR is always read once more after a failed try,
 * since the write that seemed to fail may have worked: only the try after that is refused.
 */
export class RetryBudget {
  readonly #landing: Landing;
  #refusals = 0;
  #outages = 0;
  #finalError: JouetError | undefined;

  constructor(landing: Landing) {
    this.#landing = landing;
  }

  assertNotExhausted(): void {
    if (this.#finalError) throw this.#finalError;
  }

  /** Counts a failed try, and pauses before the next. */
  backOff(error: JouetError): Promise<undefined> {
    this.#landing.host.output.note(`${error.message}; looking again`);
    return error instanceof TransientError ? this.#backOffFromOutage(error) : this.countTry(error);
  }

  /** Counts a try without a note. `error` ends the landing if too many more are needed. */
  countTry(error: JouetError): Promise<undefined> {
    if (++this.#refusals > MAX_REFUSALS) this.#finalError = error;
    return this.#pause(REFUSAL_PAUSE_MS);
  }

  #backOffFromOutage(failure: TransientError): Promise<undefined> {
    const { host, deadline } = this.#landing;
    const now = host.clock.now();
    const backoff = OUTAGE_PAUSES_MS[this.#outages++];
    const pause = failure.retryAt === undefined ? (backoff ?? 0) : Math.max(failure.retryAt - now, REFUSAL_PAUSE_MS);
    if (backoff !== undefined && now + pause <= deadline) return this.#pause(pause);
    if (failure.kind === "rate limit") throw failure;
    this.#finalError = failure;
    return this.#pause(FIRST_OUTAGE_PAUSE_MS);
  }

  async #pause(ms: number): Promise<undefined> {
    const { clock, signal } = this.#landing.host;
    await clock.sleep(ms, signal);
    return undefined;
  }
}
