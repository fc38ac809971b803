import { HAS_ANSWERED } from "../api/client.ts";
import { TransientError } from "../api/failures.ts";
import type { PrHost } from "../pr/host.ts";

/** The longest gap between two looks. An unchanged answer is free, so a longer one would save nothing. */
export const LONGEST_PAUSE_MS = 12_000;
const PAST_RESET_MS = 1000;
/** Lets the last look have its quick retries. */
const LAST_LOOK_MS = 5000;

/** The same host, with a client that does not wait out a rate limit past the deadline. */
export const withDeadline = <H extends PrHost>(host: H, deadline: number): H => ({
  ...host,
  github: async () => (await host.github()).with({ deadline: deadline + LAST_LOOK_MS }),
});

interface Patience {
  deadline: number;
  /** Sit out a failure of the very first request too. Otherwise that is more likely a wrong address or no network. */
  fromTheStart?: boolean;
  onFailure(failure: TransientError): void;
}

/** Tries a read again and again through an outage or a rate limit, until the deadline. */
export const retryTransientErrors = async <T>(
  host: PrHost,
  { deadline, fromTheStart, onFailure }: Patience,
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
      const mayPass = fromTheStart || error.kind === "rate limit" || (await host.github()).memory.has(HAS_ANSWERED);
      if (!mayPass || now >= deadline || resumeAt > deadline) throw error;
      onFailure(error);
      await host.clock.sleep(resumeAt - now, host.signal);
    }
  }
};
