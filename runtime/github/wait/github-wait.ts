import { type PollResult, Wait, type WaitArgs } from "../../base/wait/wait.ts";
import type { TransientError } from "../api/failures.ts";
import type { PrHost } from "../pr/host.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { retryTransientErrors, withDeadline } from "./outage.ts";

/** A wait that polls GitHub. It goes on through outages, and a door may end its pause when the polled `pr` changes. */
export class GitHubWait extends Wait {
  readonly host: PrHost;

  constructor(host: PrHost, args: WaitArgs, label: string) {
    super(host, args, label);
    this.host = withDeadline(host, this.deadline);
  }

  override until<Result>(poll: () => Promise<PollResult<Result> & { pr?: Snapshot }>): Promise<Result | undefined> {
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
      (ms, leftMs) => last.pr && host.pause?.(last.pr, ms, leftMs),
    );
  }
}
