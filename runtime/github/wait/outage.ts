import { LONGEST_PAUSE_MS } from "../../base/wait/wait.ts";
import { HAS_ANSWERED } from "../api/client.ts";
import { TransientError } from "../api/failures.ts";
import type { PrHost } from "../pr/host.ts";

const PAST_RESET_MS = 1000;
/** The poll at the deadline gets this long for its quick retries. */
const LAST_POLL_MS = 5000;

/** The same host, with a client that does not wait out a rate limit past the deadline. */
export const withDeadline = <H extends PrHost>(host: H, deadline: number): H => ({
  ...host,
  github: async () => (await host.github()).with({ deadline: deadline + LAST_POLL_MS }),
});

interface RetryOptions {
  deadline: number;
  /** Also retry when the very first request fails, which is more likely a wrong address or no network. */
  retriesFirstRequest?: boolean;
  onFailure(failure: TransientError): void;
}

/** Retries a read through an outage or a rate limit, until the deadline. */
export const retryTransientErrors = async <T>(
  host: PrHost,
  { deadline, retriesFirstRequest, onFailure }: RetryOptions,
  read: () => Promise<T>,
): Promise<T> => {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      const now = host.clock.now();
      const resumeAt =
        error.retryAt === undefined ? Math.min(now + LONGEST_PAUSE_MS, deadline) : error.retryAt + PAST_RESET_MS;
      const isWorthRetrying =
        retriesFirstRequest || error.kind === "rate limit" || (await host.github()).memory.has(HAS_ANSWERED);
      if (!isWorthRetrying || now >= deadline || resumeAt > deadline) throw error;
      onFailure(error);
      const ms = resumeAt - now;
      await (host.park?.({ kind: "poll", ms, leftMs: ms }) ?? host.clock.sleep(ms, host.signal));
    }
  }
};
