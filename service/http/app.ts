import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { logFailure } from "../../engine/background/chore.ts";
import type { Core } from "../../engine/core.ts";
import { StoreFailure } from "../../engine/store/sql.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { dashboardRoutes } from "../dashboard/routes.ts";
import type { Metrics } from "../metrics.ts";
import { apiRoutes } from "./api.ts";
import { assertOwnHost, bearerOf, isAdminToken, unauthorized } from "./auth.ts";
import { type Bindings, refusal } from "./refuse.ts";
import { webhookRoute } from "./webhooks.ts";

interface Parts {
  metrics: Metrics;
  onDelivery(): void;
  stopping: AbortSignal;
}

/** Nothing was stored, so the caller is told to come again. */
const answerTo = (core: Core, error: Error): HTTPException => {
  if (error instanceof HTTPException) return error;
  if (error instanceof JouetError && error.code === "usage") return refusal(400, error.message);
  logFailure(core, "a request", error);
  const isShown = error instanceof JouetError && !(error instanceof StoreFailure);
  return refusal(503, isShown ? error.message : "the service cannot use its store just now", {
    "retry-after": "10",
  });
};

export const createApp = (core: Core, { metrics, onDelivery, stopping }: Parts): Hono<Bindings> =>
  new Hono<Bindings>()
    .onError((error) => answerTo(core, error).getResponse())
    .notFound(() => refusal(404, "no such route").getResponse())
    // Before the check of the Host: a signature says more, and a tunnel may bring any name.
    .post(
      "/api/github/webhooks",
      webhookRoute(core, (isNew) => {
        metrics.deliveries.inc({ result: isNew ? "stored" : "duplicate" });
        onDelivery();
      }),
    )
    .use((c, next) => {
      assertOwnHost(core, c);
      return next();
    })
    .get("/healthz", async (c) => {
      await core.sql.read("SELECT 1");
      return c.json({ ok: !stopping.aborted }, stopping.aborted ? 503 : 200);
    })
    .get("/metrics", async (c) => {
      if (!(await isAdminToken(core, bearerOf(c)))) throw unauthorized();
      return c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
    })
    .route("/", apiRoutes(core, stopping))
    .route("/", dashboardRoutes(core));
