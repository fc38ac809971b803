import type { AwaitedChange } from "../../base/host.ts";
import { type PollResult, Wait, type WaitArgs } from "../../base/wait/wait.ts";
import type { TransientError } from "../api/failures.ts";
import type { PrHost } from "../pr/host.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { retryTransientErrors, withDeadline } from "./outage.ts";

/** What a poll looked at, so that a door can end the pause after it when that changes. */
interface Looked {
  pr?: Snapshot;
  others?: AwaitedChange[];
  /** When the result would change with nothing but time. */
  changesAt?: number | undefined;
}

/** A wait that polls GitHub, and goes on through outages. */
export class GitHubWait extends Wait {
  readonly host: PrHost;

  constructor(host: PrHost, args: WaitArgs, label: string) {
    super(host, args, label);
    this.host = withDeadline(host, this.deadline);
  }

  override until<Result>(poll: () => Promise<PollResult<Result> & Looked>): Promise<Result | undefined> {
    const { host, deadline } = this;
    const onFailure = ({ message, retryAt }: TransientError): void => {
      if (retryAt) this.emit("rate_limited", { until: new Date(retryAt).toISOString() });
      this.reportState(`${message}; still trying`);
    };
    let last: Awaited<ReturnType<typeof poll>>;
    return super.until(
      async () => {
        last = await retryTransientErrors(host, { deadline, onFailure }, poll);
        return last;
      },
      (ms, untilDeadlineMs) => {
        const { pr, others = [], changesAt = Infinity } = last;
        const untilChangeMs = changesAt - host.clock.now();
        const leftMs = untilChangeMs > 0 ? Math.min(untilChangeMs, untilDeadlineMs) : untilDeadlineMs;
        return pr ? host.pause?.(pr, ms, leftMs, others) : host.park?.({ kind: "github", ms, leftMs, awaited: others });
      },
    );
  }
}
