import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Probot } from "probot";
import { redactingLog } from "../engine/background/log.ts";
import { createEngine, type Engine, type EngineOptions, openStore, readSettings } from "../engine/index.ts";
import { JouetError } from "../runtime/base/errors.ts";
import type { Env } from "../runtime/base/host.ts";
import { once } from "../runtime/base/once.ts";

export interface MountOptions extends Pick<EngineOptions, "clock" | "agent"> {
  /** The variables to read the settings from: this process's unless given. */
  env?: Env;
}

/** After nine seconds Probot answers 202 whatever its handlers are doing, so a slow store has to fail sooner. */
const STORE_DEADLINE_MS = 7000;

/** Probot falls back on this secret when it is given none, and anyone can sign with it. */
const hasDefaultSecret = async ({ webhooks }: Probot): Promise<boolean> =>
  webhooks.verify("{}", `sha256=${createHmac("sha256", "development").update("{}").digest("hex")}`);

/** The deadline is in real time, as Probot's own time-out is. */
const storedInTime = async (storing: Promise<unknown>): Promise<void> => {
  const settled = new AbortController();
  const deadline = sleep(STORE_DEADLINE_MS, undefined, { signal: settled.signal }).then(() => {
    throw new Error("the store did not answer in time");
  });
  await Promise.race([storing, deadline]).finally(() => settled.abort());
};

/** Starts an engine as the GitHub App that `probot` is, and gives it every webhook. Its `stop` also closes the store. */
export const mount = async (probot: Probot, { env = process.env, ...options }: MountOptions = {}): Promise<Engine> => {
  // Only the JWT comes from Probot. Requests go through the engine's own client, since Probot's resends writes.
  const octokit = await probot.auth();
  const signIn = (): Promise<{ appId: number; token: string }> => octokit.auth({ type: "app" }) as never;
  const app = { id: Number((await signIn()).appId), createJwt: async () => (await signIn()).token };
  if (!app.id) throw new JouetError("usage", "Probot must have an App's ID and private key, not a token");
  if (await hasDefaultSecret(probot))
    throw new JouetError("usage", "Probot has no WEBHOOK_SECRET of its own, so anyone could send it webhooks");

  const atProbotsGitHub = { ...env, JOUET_GITHUB_API_URL: octokit.request.endpoint.DEFAULTS.baseUrl };
  const settings = readSettings(atProbotsGitHub, {}, { app, webhookSecret: undefined });
  const output = probot.log.child({ name: "jouet" });
  const log = redactingLog(output, settings.secrets);
  const store = await openStore(env, options.clock, log.error);
  const engine = await createEngine({
    ...options,
    settings: { ...settings, receivesWebhooks: true, mayAcknowledgeUnstored: true },
    store,
    log: output,
  }).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });

  probot.onAny(({ id, name, payload }) =>
    storedInTime(engine.accept({ id, event: name, body: Buffer.from(JSON.stringify(payload)) })).catch((error) => {
      // Probot sends the message to GitHub, so what is wrong with the store goes only to the log.
      log.error({ delivery: id, err: error }, "storing a delivery failed");
      throw Object.assign(new Error("jouet cannot use its store just now"), { status: 503 });
    }),
  );
  engine.start();
  return { ...engine, stop: once(() => engine.stop().then(() => store.close())) };
};

/** The Probot app, for `probot run jouet-action/probot` or `probot.load`. */
export default async (probot: Probot): Promise<void> => void (await mount(probot));
