import { Hono } from "hono";
import { pauseAutomation, resumeAutomation } from "../../engine/admin/pause.ts";
import type { Automation } from "../../engine/automation/automation.ts";
import { firesByHand } from "../../engine/automation/fires.ts";
import type { Core } from "../../engine/core.ts";
import { enqueueAll } from "../../engine/store/queue.ts";
import { isCode } from "../../engine/store/sessions.ts";
import type { Bindings, RequestContext } from "../http/refuse.ts";
import type { ServiceSettings } from "../settings/settings.ts";
import { adminOnly, fieldOf, formToken, sameOriginOnly, signIn, signOut } from "./access.ts";
import { layout, missingPage, type Page, type Visit } from "./layout.ts";
import { automationPage, automationsPage } from "./pages/automations.ts";
import { overviewPage } from "./pages/overview.ts";
import { prsPage } from "./pages/prs.ts";
import { runPage } from "./pages/run-detail.ts";
import { runsPage } from "./pages/runs.ts";
import { signedOutPage, signInPage } from "./pages/sign-in.ts";
import { automationPath, runPath } from "./parts.ts";

const PAGES: Record<string, (core: Core, visit: Visit) => Promise<Page | undefined>> = {
  "/": overviewPage,
  "/automations": automationsPage,
  "/automations/:name{.+}": automationPage,
  "/prs": prsPage,
  "/history": runsPage,
  "/history/:name": runPage,
};

const SPENT = "This link is used up or too old";

/** Each may say where to go next. */
const BUTTONS: Record<string, (core: Core, automation: Automation) => Promise<string | undefined>> = {
  pause: (core, { name }) => pauseAutomation(core, name).then(() => undefined),
  resume: (core, { name }) => resumeAutomation(core, name).then(() => undefined),
  async run({ directory, sql, bus }, automation) {
    const fires = await firesByHand(directory, automation);
    const [id, second] = await sql.write((query) => enqueueAll(query, fires));
    bus.send("queued", undefined);
    return id && !second ? runPath(id) : automationPath(automation.name);
  },
};

const visitOf = (c: RequestContext): Visit => ({
  url: new URL(c.req.url),
  name: c.req.param("name") ?? "",
  formToken: formToken(c),
});

const show = (c: RequestContext, page: Page | undefined): Response | Promise<Response> =>
  c.html(layout(page ?? missingPage, visitOf(c)), page ? 200 : 404);

/** The page that the button was on, as long as that is one of ours. */
const backOf = async (c: RequestContext): Promise<string | undefined> =>
  (await fieldOf(c, "back")).match(/^\/(automations[!-~]*|\?[!-~]*)?$/)?.[0];

export const dashboardRoutes = (core: Core & { settings: ServiceSettings }): Hono<Bindings> => {
  const [sameOrigin, admin] = [sameOriginOnly(core), adminOnly(core)];
  const app = new Hono<Bindings>()
    // Only the button spends the code: a chat's link preview makes this request too.
    .get("/sign-in", sameOrigin, async (c) => {
      const code = c.req.query("code") ?? "";
      if (await isCode(core.sql.read, code)) return c.html(signInPage(code));
      return c.html(signedOutPage(code ? SPENT : "Sign in"), 401);
    })
    .post("/sign-in", sameOrigin, async (c) =>
      (await signIn(core, c)) ? c.redirect("/", 303) : c.html(signedOutPage(SPENT), 401),
    )
    .post("/sign-out", sameOrigin, admin, async (c) => {
      await signOut(core, c);
      return c.redirect("/", 303);
    });
  for (const [path, render] of Object.entries(PAGES))
    app.get(path, sameOrigin, admin, async (c) => show(c, await render(core, visitOf(c))));
  for (const [button, press] of Object.entries(BUTTONS)) {
    app.post(`/automations/:name{.+}/${button}`, sameOrigin, admin, async (c) => {
      const automation = core.registry.byName(visitOf(c).name);
      if (!automation) return show(c, undefined);
      const next = (await press(core, automation)) ?? (await backOf(c));
      return c.redirect(next ?? automationPath(automation.name), 303);
    });
  }
  return app;
};
