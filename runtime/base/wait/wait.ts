import { JouetError } from "../errors.ts";
import type { Host, Outcome } from "../host.ts";
import { formatElapsed } from "../text/duration.ts";

export interface WaitArgs {
  /** In seconds, like `interval`. */
  timeout: number;
  interval: number;
  /** The pause stays `interval`, and does not grow while nothing changes. */
  isSteady?: boolean;
  /** It is one of several in its call, which keeps the deadline itself. */
  isNested?: boolean;
  quiet?: boolean;
  jsonl?: boolean;
}

/** What one poll found. A `result` ends the wait. */
export interface PollResult<Result> {
  state: string;
  result?: Result | undefined;
}

const BACKOFF = 1.5;
/** The longest gap between two polls. An unchanged answer costs no rate limit, so a longer gap would save nothing. */
export const LONGEST_PAUSE_MS = 12_000;

export const checkInterval = (interval: number): void => {
  if (interval === 0) throw new JouetError("usage", "--interval must be more than 0");
};

/** The polling loop of every wait: it polls, reports a change, pauses, and polls once more at the deadline. */
export class Wait {
  readonly deadline: number;
  /** What the progress lines call it. A wait may only learn that on its first poll. */
  label: string;
  readonly #host: Host;
  readonly #args: WaitArgs;
  readonly #startedAt: number;
  #state: string | undefined;

  constructor(host: Host, args: WaitArgs, label: string) {
    checkInterval(args.interval);
    this.#args = args;
    const resumed = args.isNested ? undefined : host.checkpoint?.("wait", () => this.#startedAt);
    this.#startedAt = resumed ?? host.clock.now();
    this.deadline = this.#startedAt + args.timeout * 1000;
    this.#host = host;
    this.label = label;
  }

  get elapsedSeconds(): number {
    return Math.floor((this.#host.clock.now() - this.#startedAt) / 1000);
  }

  get elapsed(): string {
    return formatElapsed(this.elapsedSeconds * 1000);
  }

  /** A line for `--jsonl`. */
  emit(event: string, fields: object): void {
    if (this.#args.jsonl) this.#host.output.print(JSON.stringify({ event, elapsed_s: this.elapsedSeconds, ...fields }));
  }

  /** Gives the result, or undefined once the time is up. `pause` stands in for the sleep between two polls. */
  async until<Result>(
    poll: () => Promise<PollResult<Result>>,
    pause?: (ms: number, leftMs: number) => Promise<void> | undefined,
  ): Promise<Result | undefined> {
    const { clock, signal, output } = this.#host;
    const intervalMs = this.#args.interval * 1000;
    try {
      for (let pauseMs = intervalMs; ; ) {
        const { state, result } = await poll();
        const leftMs = this.deadline - clock.now();
        if (result !== undefined || leftMs <= 0) return result;
        pauseMs =
          this.reportState(state) || this.#args.isSteady
            ? intervalMs
            : Math.min(pauseMs * BACKOFF, Math.max(LONGEST_PAUSE_MS, intervalMs));
        await (pause?.(pauseMs, leftMs) ?? clock.sleep(Math.min(pauseMs, leftMs), signal));
      }
    } finally {
      output.progress(undefined);
    }
  }

  outcome<const Json extends object>(outcome: Outcome<Json>): Outcome<Json> {
    return this.#args.jsonl ? { ...outcome, text: JSON.stringify({ event: "result", ...outcome.json }) } : outcome;
  }

  /** Shows the state if it has changed, and says whether it had. */
  protected reportState(state: string): boolean {
    if (state === this.#state) return false;
    this.#state = state;
    this.emit("state", { state });
    if (!this.#args.quiet && !this.#args.jsonl)
      this.#host.output.progress({ label: this.label, state, startedAt: this.#startedAt });
    return true;
  }
}
