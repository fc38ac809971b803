import type { PrHost } from "../../github/pr/host.ts";
import type { Snapshot } from "../../github/pr/snapshot.ts";
import { LONGEST_PAUSE_MS, retryTransientErrors, withDeadline } from "../../github/wait/outage.ts";
import { JouetError } from "../errors.ts";
import type { Outcome } from "../host.ts";
import { formatElapsed } from "../text/duration.ts";

export interface WaitArgs {
  /** In seconds, like `interval`. */
  timeout: number;
  interval: number;
  /** The pause stays `interval`, and does not grow while nothing changes. */
  isSteady?: boolean;
  quiet?: boolean;
  jsonl?: boolean;
}

/** What one look saw. A `result` ends the wait. */
export interface Look<Result> {
  state: string;
  result?: Result | undefined;
  /** The PR that is being watched, if one is. */
  pr?: Snapshot;
}

const BACKOFF = 1.5;

export const checkInterval = (interval: number): void => {
  if (interval === 0) throw new JouetError("usage", "--interval must be more than 0");
};

/** The loop that every wait shares: look, tell of a change, pause, and look once more at the deadline. */
export class Wait {
  readonly host: PrHost;
  /** What the progress lines call it. A wait may only learn that on its first look. */
  label: string;
  readonly #args: WaitArgs;
  readonly #startedAt: number;
  readonly #deadline: number;
  #state: string | undefined;

  constructor(host: PrHost, args: WaitArgs, label: string) {
    checkInterval(args.interval);
    this.#args = args;
    this.#startedAt = host.clock.now();
    this.#deadline = this.#startedAt + args.timeout * 1000;
    this.host = withDeadline(host, this.#deadline);
    this.label = label;
  }

  get elapsedSeconds(): number {
    return Math.floor((this.host.clock.now() - this.#startedAt) / 1000);
  }

  get elapsed(): string {
    return formatElapsed(this.elapsedSeconds * 1000);
  }

  /** A line for `--jsonl`. */
  emit(event: string, fields: object): void {
    if (this.#args.jsonl) this.host.output.print(JSON.stringify({ event, elapsed_s: this.elapsedSeconds, ...fields }));
  }

  /** The result, or undefined once the time is up. */
  async until<Result>(look: () => Promise<Look<Result>>): Promise<Result | undefined> {
    const { host } = this;
    const intervalMs = this.#args.interval * 1000;
    const onFailure: Parameters<typeof retryTransientErrors>[1]["onFailure"] = ({ message, retryAt }) => {
      if (retryAt) this.emit("rate_limited", { until: new Date(retryAt).toISOString() });
      this.#tell(`${message}; still trying`);
    };
    try {
      for (let pause = intervalMs; ; ) {
        const { state, result, pr } = await retryTransientErrors(host, { deadline: this.#deadline, onFailure }, look);
        const left = this.#deadline - host.clock.now();
        if (result !== undefined || left <= 0) return result;
        pause =
          this.#tell(state) || this.#args.isSteady
            ? intervalMs
            : Math.min(pause * BACKOFF, Math.max(LONGEST_PAUSE_MS, intervalMs));
        await (pr && host.pause ? host.pause(pr, pause, left) : host.clock.sleep(Math.min(pause, left), host.signal));
      }
    } finally {
      host.output.progress(undefined);
    }
  }

  outcome<const Json extends object>(outcome: Outcome<Json>): Outcome<Json> {
    return this.#args.jsonl ? { ...outcome, text: JSON.stringify({ event: "result", ...outcome.json }) } : outcome;
  }

  /** Says whether the state was news. */
  #tell(state: string): boolean {
    if (state === this.#state) return false;
    this.#state = state;
    this.emit("state", { state });
    if (!this.#args.quiet && !this.#args.jsonl)
      this.host.output.progress({ label: this.label, state, startedAt: this.#startedAt });
    return true;
  }
}
