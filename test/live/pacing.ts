import type { Clock } from "../../runtime/base/clock.ts";
import type { HttpRequest, HttpResponse, Transport } from "../../runtime/github/api/transport.ts";

const MOST_TRIES = 4;
const DEFAULT_RETRY_AFTER_SECONDS = 60;

/** The suite's own GraphQL requests are all queries. */
const isWrite = ({ method, url }: HttpRequest): boolean => method !== "GET" && !url.endsWith("/graphql");

/** Undefined unless this is a secondary rate limit, under which GitHub did nothing and the request may be sent again. */
const retryAfterMs = ({ status, headers, body }: HttpResponse): number | undefined => {
  if (status !== 403 && status !== 429) return undefined;
  if (!headers["retry-after"] && !/secondary rate limit/i.test(body)) return undefined;
  return (Number(headers["retry-after"]) || DEFAULT_RETRY_AFTER_SECONDS) * 1000;
};

/** Keeps a pause between writes, which are made one at a time. */
export class Pacer {
  readonly #clock: Clock;
  readonly #pauseMs: number;
  #lastWriteAt = -Infinity;

  constructor(clock: Clock, pauseMs: number) {
    this.#clock = clock;
    this.#pauseMs = pauseMs;
  }

  async write<T>(signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    const wait = this.#lastWriteAt + this.#pauseMs - this.#clock.now();
    if (wait > 0) await this.#clock.sleep(wait, signal);
    try {
      return await send();
    } finally {
      this.#lastWriteAt = this.#clock.now();
    }
  }

  /** A write that is under way is never aborted, or it could take effect after the clean-up has looked. */
  pace(transport: Transport): Transport {
    return async (request, signal) => {
      for (let tries = 1; ; tries++) {
        signal.throwIfAborted();
        const response = await (isWrite(request)
          ? this.write(signal, () => transport(request, new AbortController().signal))
          : transport(request, signal));
        const isPassingFault = response.status >= 500 && !isWrite(request);
        const wait = isPassingFault ? tries * this.#pauseMs : retryAfterMs(response);
        if (wait === undefined || tries === MOST_TRIES) return response;
        if (!isPassingFault) console.error(`test:live: rate limited, so waiting ${wait / 1000} s`);
        await this.#clock.sleep(wait, signal);
      }
    };
  }
}
