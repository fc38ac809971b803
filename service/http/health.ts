import type { Log } from "../../engine/background/log.ts";
import { StoreHealth, TROUBLES } from "../../engine/store/health.ts";
import type { Sql } from "../../engine/store/sql.ts";
import type { RequestContext } from "./refuse.ts";

const CAUSES = { ...TROUBLES, stopping: "the service is stopping" };

/** `GET /healthz`. The route is open, so the database's own words go only to the log. */
export const healthRoute = (
  { sql, log }: { sql: Sql; log: Log },
  stopping: AbortSignal,
): ((c: RequestContext) => Promise<Response>) => {
  const health = new StoreHealth(sql, (trouble, why) =>
    trouble ? log.error({ why }, TROUBLES[trouble]) : log.info({}, "the store works again"),
  );
  return async (c) => {
    const code = stopping.aborted ? "stopping" : await health.check();
    return code ? c.json({ ok: false, error: { code, message: CAUSES[code] } }, 503) : c.json({ ok: true });
  };
};
