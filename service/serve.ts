import { once } from "node:events";
import { pino } from "pino";
import { redactingLog } from "../engine/background/log.ts";
import { createEngine, openStore } from "../engine/index.ts";
import { systemClock } from "../runtime/base/clock.ts";
import { announceDashboard } from "./dashboard/link.ts";
import { listen } from "./http/listen.ts";
import { createApp } from "./routes.ts";
import type { ServiceSettings } from "./settings/settings.ts";

/** `jouet serve`: the engine behind an HTTP server. It runs until `stopping` aborts, and then drains. */
export const serve = async (settings: ServiceSettings, stopping: AbortSignal): Promise<void> => {
  const output = pino({ level: settings.logLevel, base: null });
  const log = redactingLog(output, settings.secrets);
  const store = await openStore(settings.env, systemClock, (message) => log.error(message));
  const engine = await createEngine({ settings, store, log: output });
  const listener = await listen(createApp(engine, settings, stopping), settings);
  await announceDashboard(engine.parts, store, settings, listener.url);
  log.info(
    { url: listener.url, app: settings.app?.id, webhooks: settings.receivesWebhooks },
    `listening on ${listener.url}`,
  );
  if (!settings.receivesWebhooks) log.warn("webhooks are closed: there is no WEBHOOK_SECRET");
  engine.start();

  if (!stopping.aborted) await once(stopping, "abort");
  log.info("stopping");
  // The engine stops only after the last request, which may still need it, is answered.
  await Promise.all([listener.close(), engine.drain()]);
  await engine.stop();
  await store.close();
  log.info("stopped");
};
