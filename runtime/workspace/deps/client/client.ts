import pLimit from "p-limit";
import type { $ZodType, output } from "zod/v4/core";
import { JouetError, messageOf } from "../../../base/errors.ts";
import type { Host } from "../../../base/host.ts";
import type { HttpRequest, HttpResponse } from "../../../base/http/send.ts";
import { parseJson, validate } from "../../../base/text/json.ts";
import { fetchUrl, mostBodyMiB } from "../../http/fetch.ts";
import { parseUrl } from "../../http/reach.ts";
import { type Cache, cacheOf, DAY_MS } from "./cache.ts";
import { throttleByOrigin } from "./pace.ts";

export const SERVICES = {
  npm: { variable: "JOUET_NPM_URL", url: "https://registry.npmjs.org" },
  cargo: { variable: "JOUET_CARGO_URL", url: "https://crates.io" },
  pypi: { variable: "JOUET_PYPI_URL", url: "https://pypi.org" },
  go: { variable: "JOUET_GO_URL", url: "https://proxy.golang.org" },
  osv: { variable: "JOUET_OSV_URL", url: "https://api.osv.dev" },
} as const;

type Service = keyof typeof SERVICES;
type ClientHost = Pick<Host, "env" | "clock" | "signal" | "confinedTo">;

const TIMEOUT_MS = 15_000;
const RETRY_PAUSE_MS = 500;
const REGISTRY_LIFE_MS = 10 * 60 * 1000;
const AT_ONCE = 6;
/** crates.io allows its API one request a second. Its index has no limit, but tells no licence, repository or reason. */
const GAPS_MS: Partial<Record<Service, number>> = { cargo: 1000 };

const isPassing = (status: number): boolean => status === 429 || status >= 500;

/** An HTTP client for package registries and OSV, with a cache. A 404 gives undefined. */
export class RegistryClient {
  readonly #host: ClientHost;
  readonly #cache: Cache;
  readonly #limit = pLimit(AT_ONCE);
  #silence: JouetError | undefined;

  constructor(host: ClientHost, refresh: boolean) {
    this.#host = host;
    this.#cache = cacheOf(host, refresh);
  }

  text(service: Service, path: string): Promise<string | undefined> {
    return this.#ask(service, path, undefined, (text) => text);
  }

  /** With a body, it is a POST. */
  json<Schema extends $ZodType>(
    service: Service,
    path: string,
    schema: Schema,
    body?: object,
  ): Promise<output<Schema> | undefined> {
    return this.#ask(service, path, body && JSON.stringify(body), (text, origin) => {
      const place = `the answer from ${origin}`;
      try {
        return validate(schema, parseJson(text, place), place);
      } catch (error) {
        throw new JouetError("remote", messageOf(error));
      }
    });
  }

  #ask<T>(
    service: Service,
    path: string,
    body: string | undefined,
    read: (text: string, origin: string) => T,
  ): Promise<T | undefined> {
    const { variable, url: usual } = SERVICES[service];
    const base = parseUrl(this.#host.env[variable] || usual, `$${variable}`);
    const url = `${base.href.replace(/\/$/, "")}/${path}`;
    const request: HttpRequest = body
      ? { method: "POST", url, body, headers: { "content-type": "application/json" } }
      : { method: "GET", url, headers: {} };
    return this.#cache(`${url} ${body}`, service === "osv" ? DAY_MS : REGISTRY_LIFE_MS, async () => {
      const answer = await this.#limit(() => this.#send(request, GAPS_MS[service]));
      if (answer.status === 200) return read(answer.body.toString(), base.host);
      if (answer.status === 404 || answer.status === 410) return undefined;
      throw new JouetError("remote", `${base.host} answered ${answer.status} ${answer.reason}`.trimEnd());
    });
  }

  async #send(request: HttpRequest, gapMs: number | undefined): Promise<HttpResponse> {
    const fetching = { timeoutMs: TIMEOUT_MS, mostMiB: mostBodyMiB(this.#host), follows: true };
    const send = async (): Promise<HttpResponse> => {
      // Once one request has timed out, the rest fail at once.
      if (this.#silence) throw this.#silence;
      return fetchUrl(this.#host, request, fetching);
    };
    const attempt = (): Promise<HttpResponse> =>
      gapMs ? throttleByOrigin(this.#host, new URL(request.url).origin, gapMs, send) : send();
    try {
      const first = await attempt().catch((error: unknown) => {
        if (error instanceof JouetError && error.code === "remote" && error !== this.#silence) return undefined;
        throw error;
      });
      if (first && !isPassing(first.status)) return first;
      await this.#host.clock.sleep(RETRY_PAUSE_MS, this.#host.signal);
      return await attempt();
    } catch (error) {
      if (!(error instanceof JouetError) || error.code !== "timeout" || this.#host.signal.aborted) throw error;
      this.#silence = new JouetError("remote", error.message);
      throw this.#silence;
    }
  }
}
