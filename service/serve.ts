import { once, setMaxListeners } from "node:events";
import { followDefinitions } from "../engine/automation/follow.ts";
import { chore, repeat } from "../engine/background/chore.ts";
import { type Core, createCore } from "../engine/core.ts";
import { startGateChores } from "../engine/gates/chores.ts";
import { Dispatcher, SERVICE_OWNER } from "../engine/runs/dispatcher.ts";
import type { Settings } from "../engine/settings.ts";
import { MINUTE_MS } from "../engine/store/entries.ts";
import { offerAll } from "../engine/store/inbox.ts";
import { reclaim } from "../engine/store/leases.ts";
import { openStore } from "../engine/store/open.ts";
import { prune } from "../engine/store/prune.ts";
import { saveScope } from "../engine/store/scope.ts";
import { redeliver } from "../engine/triggers/intake/redelivery.ts";
import { Router } from "../engine/triggers/intake/router.ts";
import { sweep } from "../engine/triggers/intake/sweep.ts";
import { startPolling } from "../engine/triggers/poll/poller.ts";
import { startSchedules } from "../engine/triggers/schedule/scheduler.ts";
import { announceDashboard } from "./dashboard/link.ts";
import { createApp } from "./http/app.ts";
import { listen } from "./http/listen.ts";
import { createLog } from "./log.ts";
import { createMetrics } from "./metrics.ts";

/** A delivery that was put off, or that another service stored and left. */
const INBOX_POLL_MS = 500;

/** Alone on its store, a service knows that whatever another held is held by nobody. */
const takeOver = async ({ sql, bus }: Core): Promise<void> => {
  const { isAlone } = await sql.serve(bus.receive);
  if (isAlone) await Promise.all([reclaim(sql, SERVICE_OWNER), offerAll(sql)]);
};

const startChores = (core: Core): void => {
  const { settings, sql, bus, directory } = core;
  const sweepNow = chore(core, "looking over the repositories", settings.sweepMs, () => sweep(core));
  chore(core, "asking for failed deliveries", settings.sweepMs, () => redeliver(core));
  chore(core, "pruning history", Math.min(settings.sweepMs, 5 * MINUTE_MS), () => prune(sql, settings.retention));
  bus.on("installations", () => {
    directory.forget();
    sweepNow();
  });
};

/** `jouet serve`: runs until `stopping` aborts, then drains. */
export const serve = async (settings: Settings, stopping: AbortSignal): Promise<void> => {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const log = createLog(settings);
  const sql = await openStore(settings.env);
  const core = await createCore({ settings, log, sql, signal: life.signal });
  await takeOver(core);
  await saveScope(sql, settings);

  const router = new Router(core);
  const dispatcher = new Dispatcher(core, SERVICE_OWNER);
  const metrics = createMetrics(core, dispatcher);
  dispatcher.onEnd = ({ id, automation, trigger_kind, repo, pr, started_at }, status) => {
    const ms = Date.now() - started_at;
    metrics.runs.inc({ status });
    metrics.durations.observe(ms / 1000);
    log.info(
      { run: id, automation, trigger: trigger_kind, repo: repo ?? undefined, pr: pr ?? undefined, status, ms },
      "run ended",
    );
  };
  followDefinitions(core);
  const listener = await listen(createApp(core, { metrics, onDelivery: router.hear, stopping }), settings);
  await announceDashboard(core, listener.url);
  log.info(
    { url: listener.url, app: settings.app?.id, webhooks: settings.webhookSecret !== undefined },
    `listening on ${listener.url}`,
  );
  if (!settings.webhookSecret) log.warn("webhooks are closed: there is no WEBHOOK_SECRET");
  dispatcher.start();
  repeat(core, INBOX_POLL_MS, router.kick);
  startChores(core);
  startGateChores(core);
  startSchedules(core);
  startPolling(core);

  if (!stopping.aborted) await once(stopping, "abort");
  log.info("stopping");
  await Promise.all([listener.close(), dispatcher.drain(settings.drainMs)]);
  life.abort();
  await Promise.all([core.pool.close(), sql.close()]);
  log.info("stopped");
};
