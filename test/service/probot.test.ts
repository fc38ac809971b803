import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import Database from "better-sqlite3";
import { pino } from "pino";
import { createNodeMiddleware, Probot } from "probot";
import { expect, vi } from "vitest";
import { mount } from "../../service/probot.ts";
import { ROOT, start, write } from "../support/cli.ts";
import { onTestFinished, concurrently as test } from "../support/concurrent.ts";
import { eventually, operator } from "../support/service.ts";
import { AUTO_LAND, ECHO, ended, entry, give, UNPACED } from "./setting.ts";

const ISSUES = '{ github = "issues.opened" }';

const listening = async (handler) => {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
};

/** Probot takes port 0 for its default one. */
const freePort = async () => {
  const server = await listening();
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
};

/** `probot run jouet-action/probot`, in a project that has the built package. Only Probot's variables name GitHub. */
const probotRun = async ({ cwd, env, url: github, app }, more = {}) => {
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/jouet-action"));
  const port = await freePort();
  const running = start(
    process.execPath,
    [join(ROOT, "node_modules/probot/bin/probot.js"), "run", "jouet-action/probot"],
    {
      cwd,
      env: {
        ...env,
        ...UNPACED,
        JOUET_GITHUB_API_URL: undefined,
        GHE_PROTOCOL: "http",
        GHE_HOST: new URL(github).host,
        HOST: "127.0.0.1",
        PORT: String(port),
        LOG_FORMAT: "json",
        ...more,
      },
    },
  );
  const { output } = running;
  const url = `http://127.0.0.1:${port}`;
  await eventually(() => expect(output.stdout, output.stderr).toContain(`Listening on ${url}`), 40_000);
  app.deliverTo(`${url}/api/github/webhooks`);
  return { url, output };
};

const probotOf = ({ app, url }, options = {}) =>
  new Probot({
    appId: app.id,
    privateKey: app.privateKey,
    secret: app.webhookSecret,
    baseUrl: url,
    log: pino({ level: "silent" }),
    ...options,
  });

/** A deployment of the host's own, in this process, with the engine mounted on it. */
const deployment = async (me) => {
  const probot = probotOf(me);
  const server = await listening(await createNodeMiddleware([], { probot }));
  const engine = await mount(probot, { env: me.env });
  onTestFinished(async () => {
    server.close();
    await engine.stop();
  });
  me.app.deliverTo(`http://127.0.0.1:${server.address().port}/api/github/webhooks`);
  return engine;
};

test("`probot run` lands a labelled PR as Probot's App, beside the host's own app and route", async () => {
  const me = await operator();
  const { repo, sim, app, cwd } = me;
  give(repo, AUTO_LAND);
  write(join(cwd, "package.json"), { probot: { apps: ["./own.mjs"] } });
  write(join(cwd, "app.pem"), app.privateKey);
  write(
    join(cwd, "own.mjs"),
    `export default (app, { addHandler }) => {
      const seen = [];
      app.on("pull_request.labeled", ({ payload }) => void seen.push(payload.label.name));
      addHandler((request, response) => request.url === "/seen" && Boolean(response.end(seen.join())));
    };`,
  );
  // Probot finds the key in its folder, where `jouet serve` would not look.
  const { url, output } = await probotRun(me, { PRIVATE_KEY: undefined });
  const pr = repo.openPr();
  const job = pr.check("test", "in_progress");
  pr.label("automerge");
  const report = () => pr.headCommit.checks.runs.findLast(({ name }) => name === "jouet / auto-land");
  await eventually(() => expect(report()?.output.title, output.stdout).toBe("1 of 1 checks pending"), 40_000);
  expect(sim.merges).toEqual([]);

  job.finish("success");
  await eventually(() => expect(sim.merges).toMatchObject([{ sha: pr.sha, by: "jouet[bot]" }]), 40_000);
  await app.settled();
  expect(new Set(app.deliveries.map(({ status }) => status))).toEqual(new Set([200]));
  expect(await (await fetch(`${url}/seen`)).text()).toBe("automerge");
});

test("under `probot run`, a delivery that the store refuses gets 503, and runs once when it is sent again", async () => {
  const me = await operator();
  const { repo, sim, app, home, runs } = me;
  give(repo, entry("echo", ISSUES), { echo: ECHO });
  const payload = app.payload("issues", "opened", repo.openIssue());
  const probot = await probotRun(me);
  // The engine asks for failed deliveries as it starts, and must not ask for this one.
  await eventually(() => expect(sim.sent({ path: "/hook/deliveries" })).toHaveLength(1));
  const db = new Database(join(home, ".local/state/jouet/service.db"));
  onTestFinished(() => db.close());

  db.exec("CREATE TRIGGER broken BEFORE INSERT ON inbox BEGIN SELECT RAISE(ABORT, 'the disk is on fire'); END");
  expect(await app.send("issues", payload, { guid: "one" })).toBe(503);
  await eventually(() => expect(probot.output.stdout).toContain("the disk is on fire"));

  db.exec("DROP TRIGGER broken");
  for (const guid of ["one", "one", "a replay"]) expect(await app.send("issues", payload, { guid })).toBe(200);
  await ended(probot, 1, { status: "ok" });
  await eventually(() => expect(db.prepare("SELECT * FROM inbox").all()).toEqual([]));
  expect(await runs()).toMatchObject([{ status: "ok", trigger: "github" }]);
});

test("a store that hangs gives GitHub a 503 before Probot's time-out can give it a 202", async () => {
  const me = await operator();
  const payload = me.app.payload("issues", "opened", me.repo.openIssue());
  const engine = await deployment(me);
  const hang = vi.spyOn(engine.parts.sql, "write").mockReturnValue(new Promise(() => {}));
  expect(await me.app.send("issues", payload)).toBe(503);
  hang.mockRestore();
});

test("a delivery that Probot answered with 202 and the store does not have is asked for again", async () => {
  const me = await operator();
  const { repo, sim, app, runs } = me;
  give(repo, entry("echo", ISSUES), { echo: ECHO });
  const [lost, handled] = ["Lost", "Handled"].map((title) =>
    app.payload("issues", "opened", repo.openIssue({ title })),
  );
  const statuses = [202, 200];
  const earlier = await listening((_, response) => response.writeHead(statuses.shift()).end());
  onTestFinished(() => earlier.close());
  app.deliverTo(`http://127.0.0.1:${earlier.address().port}/`);
  expect([await app.send("issues", lost), await app.send("issues", handled)]).toEqual([202, 200]);

  await deployment(me);
  await eventually(async () =>
    expect(await runs()).toMatchObject([{ json: { event: { payload: { issue: { title: "Lost" } } } } }]),
  );
  expect(sim.sent({ path: "/attempts" })).toHaveLength(1);
});

test("it does not mount on a Probot whose webhooks anyone can sign, or that is no App", async () => {
  const me = await operator();
  for (const secret of [undefined, "development"])
    await expect(mount(probotOf(me, { secret }), { env: me.env })).rejects.toThrow("no WEBHOOK_SECRET");
  await expect(mount(probotOf(me, { githubToken: "a-token" }), { env: me.env })).rejects.toThrow("not a token");
});
