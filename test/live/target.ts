import { getOctokit } from "@actions/github";
import { systemClock } from "../../runtime/base/clock.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";
import { Pacer } from "./pacing.ts";
import { keepSecret } from "./secrets.ts";
import type { Settings } from "./settings.ts";

/** Its paths and bodies are typed from GitHub's REST description, so the compiler checks what no run has. */
export type Client = ReturnType<typeof getOctokit>;

export type RepoName = { owner: string; repo: string };

export const splitName = (fullName: string): RepoName => {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
};

export const statusOf = (error: unknown): number | undefined => (error as { status?: number }).status;

/** For a request whose 404 means that there is nothing there. */
export const unlessMissing = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error: unknown) => {
    if (statusOf(error) === 404) return undefined;
    throw error;
  });

/** With GitHub's pause, a wait gives up after five minutes. */
const MOST_POLLS = 100;
const PAUSES_PER_POLL = 3;

/** The scratch repository on one GitHub, which may be a simulator. */
export class Target {
  readonly settings: Settings;
  readonly signal: AbortSignal;
  readonly pacer: Pacer;
  readonly name: RepoName;
  readonly admin: Client;

  constructor(settings: Settings, signal: AbortSignal, pacer = new Pacer(systemClock, settings.pauseMs)) {
    this.settings = settings;
    this.signal = signal;
    this.pacer = pacer;
    this.name = splitName(settings.repo);
    this.admin = this.clientFor(settings.token);
  }

  /** The same, but Ctrl-C does not stop it. */
  uninterruptible(): Target {
    return new Target(this.settings, new AbortController().signal, this.pacer);
  }

  /** It follows no redirect, so a renamed repository is never written to. */
  clientFor(token: string): Client {
    const transport = this.pacer.pace(httpTransport);
    const fetch = async (url: string, init: { method: string; headers: Record<string, string>; body?: string }) => {
      if (new URL(url).origin !== new URL(this.settings.endpoints.rest).origin)
        throw new Error(`${url} is not at the API's address`);
      const { method, headers, body } = init;
      const answer = await transport({ url, method, headers, body: body || undefined }, this.signal);
      if (answer.status >= 300 && answer.status < 400) throw new Error(`${url} has moved`);
      const response = new Response(answer.body || null, answer as ResponseInit);
      // Octokit's paging reads the address back.
      return Object.defineProperty(response, "url", { value: url });
    };
    return getOctokit(keepSecret(token), { baseUrl: this.settings.endpoints.rest, request: { fetch } });
  }

  /** Gives GitHub time to catch up with a write. */
  pause(times = 1): Promise<void> {
    return systemClock.sleep(times * PAUSES_PER_POLL * this.settings.pauseMs, this.signal);
  }

  /** The first answer that is not undefined, or undefined if none came in time. */
  async poll<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
    for (let polls = 0; polls < MOST_POLLS; polls++) {
      const found = await look();
      if (found !== undefined) return found;
      await this.pause();
    }
    return undefined;
  }

  async waitFor<T>(what: string, look: () => Promise<T | undefined>): Promise<T> {
    const found = await this.poll(look);
    if (found === undefined) throw new Error(`gave up waiting for ${what}`);
    return found;
  }
}
