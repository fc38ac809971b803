import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { Hono } from "hono";
import { html } from "hono/html";
import { sameSecret } from "../../engine/store/tokens.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import type { Env, Outcome } from "../../runtime/base/host.ts";
import { findEndpoints } from "../../runtime/github/api/endpoints.ts";
import { document, type Html } from "../dashboard/view/layout.ts";
import { isLocalHost } from "../http/auth.ts";
import { listen } from "../http/listen.ts";
import { type Bindings, type RequestContext, refusal } from "../http/refuse.ts";
import { readServiceSettings, type ServeFlags, type ServiceSettings } from "../settings/settings.ts";
import { exchangeCode, type NewApp, prepareCredentialsPath, saveCredentials } from "./credentials.ts";
import { manifestOf } from "./manifest.ts";

interface ManifestFlow {
  settings: ServiceSettings;
  org: string | undefined;
  path: string;
  /** GitHub's `state` parameter. The first page asks for it too, or another user of this machine could read it there. */
  state: string;
  /** Emits `done` with the App, or `error`. */
  end: EventEmitter;
  signal: AbortSignal;
}

const installUrlOf = ({ html_url }: NewApp): string => `${html_url}/installations/new`;

const page = (c: RequestContext, title: string, body: Html, status: 200 | 502 = 200): Response | Promise<Response> =>
  c.html(document({ title, body: html`<main><h1>${title}</h1>${body}</main>` }), status, {
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
  });

const form = ({ settings, org, state }: ManifestFlow, origin: string): Html => {
  const { rest, webHost } = findEndpoints(settings.env);
  const action = `${new URL(rest).protocol}//${webHost}${org ? `/organizations/${org}` : ""}/settings/apps/new?state=${state}`;
  // An App's name is unique on all of GitHub, and can be changed on the next page.
  const name = `jouet-${randomBytes(3).toString("hex")}`;
  const manifest = JSON.stringify(manifestOf(name, `${origin}/setup/done`, settings.publicUrl));
  return html`<p>GitHub will ask you to name the App, and then send you back here.</p>
<form method="post" action="${action}"><input type="hidden" name="manifest" value="${manifest}"><button>Continue to GitHub</button></form>`;
};

const routes = (flow: ManifestFlow): Hono<Bindings> => {
  const { settings, path, state, end, signal } = flow;
  return new Hono<Bindings>()
    .use((c, next) => {
      if (!sameSecret(c.req.query("state") ?? "", state))
        throw refusal(403, "open the link that `jouet serve --setup` printed");
      return next();
    })
    .get("/setup", (c) => page(c, "Register the GitHub App", form(flow, new URL(c.req.url).origin)))
    .get("/setup/done", async (c) => {
      let app: NewApp | undefined;
      try {
        app = await exchangeCode(findEndpoints(settings.env), c.req.query("code") ?? "", signal);
        saveCredentials(path, app);
      } catch (error) {
        // A failure ends the set-up only once GitHub has used up the code. Before that, a reload tries again.
        if (app) end.emit("error", error);
        return page(c, "The App is not set up", html`<p>${messageOf(error)}</p>`, 502);
      }
      end.emit("done", app);
      const next = html`<p>Next, <a href="${installUrlOf(app)}">install it on your repositories</a>.</p>`;
      return page(c, `${app.slug} is registered`, next);
    });
};

const outcomeOf = (app: NewApp, path: string, { publicUrl }: ServiceSettings): Outcome => ({
  exitCode: 0,
  json: { id: app.id, slug: app.slug, path, install_url: installUrlOf(app) },
  text: [
    `registered ${app.slug}; its credentials are in ${path}`,
    `next: install it at ${installUrlOf(app)}`,
    `then: jouet serve${publicUrl ? ` --public-url ${publicUrl.href}` : ""}`,
  ].join("\n"),
});

/** `jouet serve --setup`: registers the App by GitHub's manifest flow. It listens on loopback, and only until that is done. */
export const setUp = async (
  env: Env,
  flags: ServeFlags,
  { signal, note }: { signal: AbortSignal; note(line: string): void },
): Promise<Outcome> => {
  const { org } = flags;
  const path = prepareCredentialsPath(env);
  const settings = readServiceSettings(env, flags);
  if (org !== undefined && !/^[\w-]+$/.test(org))
    throw new JouetError("usage", `--org takes an organisation's name, not \`${org}\``);
  if (settings.publicUrl && isLocalHost(settings.publicUrl.hostname))
    throw new JouetError(
      "usage",
      `GitHub cannot send webhooks to ${settings.publicUrl.host}: give the address that it can reach`,
    );
  const flow = { settings, org, path, state: randomBytes(24).toString("hex"), end: new EventEmitter(), signal };
  const listener = await listen(routes(flow), { host: "127.0.0.1", port: settings.port });
  try {
    if (!settings.publicUrl) note("with no --public-url the App gets no webhooks, and its triggers have to poll");
    note(`open ${listener.url}/setup?state=${flow.state}`);
    const [app] = await once(flow.end, "done", { signal });
    return outcomeOf(app, path, settings);
  } catch (error) {
    throw signal.reason ?? error;
  } finally {
    await listener.close();
  }
};
