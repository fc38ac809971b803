import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { type Background, logFailure } from "../engine/background/chore.ts";
import type { Engine } from "../engine/index.ts";
import { StoreFailure } from "../engine/store/sql.ts";
import { JouetError } from "../runtime/base/errors.ts";
import { dashboardRoutes } from "./dashboard/routes.ts";
import { apiRoutes } from "./http/api.ts";
import { assertOwnHost, bearerOf, isAdminToken, unauthorized } from "./http/auth.ts";
import { healthRoute } from "./http/health.ts";
import { createMetrics } from "./http/metrics.ts";
import { type Bindings, refusal } from "./http/refuse.ts";
import { webhookRoute } from "./http/webhooks.ts";
import type { ServiceSettings } from "./settings/settings.ts";

/** After an unexpected error nothing was stored, so the caller is told to try again. */
const refusalFor = (background: Background, error: Error): HTTPException => {
  if (error instanceof HTTPException) return error;
  if (error instanceof JouetError && error.code === "usage") return refusal(400, error.message);
  logFailure(background, "a request", error);
  const isShown = error instanceof JouetError && !(error instanceof StoreFailure);
  return refusal(503, isShown ? error.message : "the service cannot use its store just now", {
    "retry-after": "10",
  });
};

export const createApp = (engine: Engine, settings: ServiceSettings, stopping: AbortSignal): Hono<Bindings> => {
  const service = { ...engine.parts, settings };
  const metrics = createMetrics(engine);
  return (
    new Hono<Bindings>()
      .onError((error) => refusalFor(service, error).getResponse())
      .notFound(() => refusal(404, "no such route").getResponse())
      // Before the check of the Host: a signature says more, and a tunnel may bring any name.
      .post("/api/github/webhooks", webhookRoute(engine, settings.webhookSecret, metrics))
      .use((c, next) => {
        assertOwnHost(settings.publicUrl, c);
        return next();
      })
      .get("/healthz", healthRoute(service, stopping))
      .get("/metrics", async (c) => {
        if (!(await isAdminToken(service, bearerOf(c)))) throw unauthorized();
        return c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
      })
      .route("/", apiRoutes(service, stopping))
      .route("/", dashboardRoutes(engine.parts, settings, engine.fire))
  );
};
