import type { JouetError } from "../base/errors.ts";
import { TransientError } from "../github/api/failures.ts";
import type { Landing } from "./landing.ts";

const REFUSAL_PAUSE_MS = 1000;
const MAX_REFUSALS = 6;
/** The first lets a merge whose answer was lost finish, so that it is seen and not sent again. */
const OUTAGE_PAUSES_MS = [5, 10, 20, 40, 60, 60, 60, 60, 60, 60].map((seconds) => seconds * 1000);
const [FIRST_OUTAGE_PAUSE_MS = 0] = OUTAGE_PAUSES_MS;

/**
 * Bounds how often a landing starts over. The PR is always read once more after a setback,
 * since the write that seemed to fail may have worked: only the try after that is refused.
 */
export class Setbacks {
  readonly #landing: Landing;
  #refusals = 0;
  #outages = 0;
  #lastStraw: JouetError | undefined;

  constructor(landing: Landing) {
    this.#landing = landing;
  }

  assertRoom(): void {
    if (this.#lastStraw) throw this.#lastStraw;
  }

  suffer(error: JouetError): Promise<undefined> {
    this.#landing.host.output.note(`${error.message}; looking again`);
    return error instanceof TransientError ? this.#sitOut(error) : this.expect(error);
  }

  /** Counts a try that only turns out to be a setback if it has to be made again. */
  expect(error: JouetError): Promise<undefined> {
    if (++this.#refusals > MAX_REFUSALS) this.#lastStraw = error;
    return this.#pause(REFUSAL_PAUSE_MS);
  }

  #sitOut(failure: TransientError): Promise<undefined> {
    const { host, deadline } = this.#landing;
    const now = host.clock.now();
    const backoff = OUTAGE_PAUSES_MS[this.#outages++];
    const pause = failure.retryAt === undefined ? (backoff ?? 0) : Math.max(failure.retryAt - now, REFUSAL_PAUSE_MS);
    if (backoff !== undefined && now + pause <= deadline) return this.#pause(pause);
    if (failure.kind === "rate limit") throw failure;
    this.#lastStraw = failure;
    return this.#pause(FIRST_OUTAGE_PAUSE_MS);
  }

  async #pause(ms: number): Promise<undefined> {
    const { clock, signal } = this.#landing.host;
    await clock.sleep(ms, signal);
    return undefined;
  }
}
