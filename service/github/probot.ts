import { Probot, ProbotOctokit } from "probot";
import type { Settings } from "../../engine/settings.ts";
import type { Logger } from "../log.ts";

/** What Probot does for the service: it is the App, and it knows GitHub's signature. */
export interface Identity {
  isSigned(body: Buffer, signature: string): Promise<boolean>;
  appToken(): Promise<string>;
}

/**
 * Every request goes through our own client instead. Probot would ask api.github.com for an installation's token
 * whatever address it was given, its retry resends writes, and its throttle allows one query a second.
 */
const noNetwork = (): Promise<never> => Promise.reject(new Error("Probot makes no requests here"));

/** Probot passes throttle options of its own, which would replace those of a plain object. */
export const PlainOctokit: typeof ProbotOctokit = ProbotOctokit.defaults((options: object) => ({
  ...options,
  retry: { enabled: false },
  throttle: { enabled: false },
}));

export const openProbot = async ({ app, webhookSecret }: Settings, log: Logger): Promise<Identity> => {
  const probot = await new Probot({
    // It will not start without one of the two, though checking signatures needs neither.
    ...(app ? { appId: app.id, privateKey: app.privateKey } : { githubToken: "none" }),
    ...(webhookSecret && { secret: webhookSecret }),
    log,
    request: { fetch: noNetwork },
    Octokit: PlainOctokit,
  }).ready();
  const octokit = await probot.auth();

  return {
    // Left to itself, Probot would accept the secret "development".
    isSigned: async (body, signature) =>
      Boolean(webhookSecret && body.length && signature) && probot.webhooks.verify(body.toString(), signature),
    appToken: async () => ((await octokit.auth({ type: "app" })) as { token: string }).token,
  };
};
