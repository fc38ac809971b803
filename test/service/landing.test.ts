import { expect } from "vitest";
import { concurrently as test } from "../support/concurrent.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { proxyTo } from "../support/proxy.ts";
import { eventually } from "../support/service.ts";
import { AUTO_LAND, atRest, checkOn, ended, gauge, give, WATCHED } from "./setting.ts";

const OWN = "jouet / auto-land";

const landing = async (env = {}) => {
  const me = await inProcessOperator({ env: { ...WATCHED, ...env } });
  give(me.repo, AUTO_LAND);
  const labelled = (state = "success", options = {}) => {
    const pr = me.repo.openPr({ labels: ["automerge"], ...options });
    return { pr, job: pr.check("test", state) };
  };
  const merged = (count = 1) => eventually(() => expect(me.sim.merges).toHaveLength(count));
  return { ...me, labelled, merged };
};

const waiting = (service) => eventually(async () => expect(await gauge(service, "runs_waiting")).toBe(1));

test("a labelled PR lands when its last check goes green, and its check says so", async () => {
  const { repo, sim, serveProcess, runs } = await inProcessOperator();
  repo.writeFile(".jouet/automations.toml", AUTO_LAND);
  const service = await serveProcess();
  const pr = repo.openPr({ title: "Add a widget" });
  const job = pr.check("test", "in_progress");
  pr.label("automerge");
  const report = () => pr.headCommit.checks.runs.findLast(({ name }) => name === "jouet / auto-land");
  await eventually(() => expect(report()?.output.title, service.output.stdout).toBe("1 of 1 checks pending"));
  expect(sim.merges).toEqual([]);

  job.finish("success");
  await eventually(() => expect(report().output.title).toMatch(/^Merged/));
  expect(sim.merges).toMatchObject([{ sha: pr.sha, by: "jouet[bot]" }]);
  const merging = await eventually(async () => {
    const found = (await runs("acme/widgets/auto-land")).find(({ writes }) => writes);
    expect(found?.status).toBe("ok");
    return found;
  });
  expect(merging.writes).toMatchObject([
    { entry: expect.stringContaining("PUT /repos/acme/widgets/pulls/1/merge"), outcome: "200" },
  ]);
  expect((await service.stop()).code).toBe(0);
});

test("five PRs that were ready before the service started land one at a time, each judged after the last", async () => {
  const { sim, serve, labelled, merged } = await landing();
  for (let n = 0; n < 5; n++) labelled();
  sim.latencyMs = 20;
  await serve();
  await merged(5);
  const merges = sim.sent({ method: "PUT", path: "/merge" });
  expect(merges.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  for (const [at, merge] of merges.slice(1).entries()) {
    const between = sim.requests.slice(sim.requests.indexOf(merges[at]), sim.requests.indexOf(merge));
    const number = merge.path.match(/pulls\/(\d+)/)[1];
    const isLook = ({ body }) => body.includes("mergeStateStatus") && new RegExp(`: ?${number}\\b`).test(body);
    expect(between.some(isLook)).toBe(true);
  }
});

test("our own merge wakes the other PRs on its base, and leaves those on another alone", async () => {
  const { serve, runs, app, labelled, merged } = await landing();
  const [red, elsewhere] = [labelled("failure").pr, labelled("failure", { base: "next" }).pr];
  const service = await serve();
  await ended(service, 2);
  labelled();
  await merged();
  await atRest(service, app);
  const all = await runs();
  expect([red, elsewhere].map(({ number }) => all.filter(({ pr }) => pr === number).length)).toEqual([2, 1]);
});

test("a waiting run is woken by the webhook, and then sees CI pass though the API was behind it", async () => {
  const { sim, app, serve, labelled, merged } = await landing();
  const { job } = labelled("in_progress");
  await waiting(await serve());
  app.muted = true;
  const looks = () => sim.sent({ path: "/graphql" }).length;
  const before = looks();
  await app.send("check_run", app.payload("check_run", "completed", job));
  await eventually(() => expect(looks()).toBeGreaterThan(before));
  expect(sim.merges).toEqual([]);
  job.finish();
  await merged();
});

test("an old `labeled` that arrives after the label was taken off lands nothing", async () => {
  const { sim, app, serve, runs, labelled } = await landing();
  const { pr } = labelled();
  const old = app.payload("pull_request", "labeled", pr, { label: { name: "automerge" } });
  pr.unlabel("automerge");
  const service = await serve();
  await app.send("pull_request", old);
  await ended(service, 1, { status: "skipped" });
  expect(await runs()).toMatchObject([{ reason: "the PR no longer passes the trigger's filters" }]);
  expect(sim.sent({ path: /merge|check-runs/ })).toEqual([]);
});

test("a label that is taken off while CI runs stops the merge", async () => {
  const { sim, serve, labelled } = await landing();
  const { pr, job } = labelled("in_progress");
  const service = await serve();
  await waiting(service);
  pr.unlabel("automerge");
  job.finish();
  await ended(service);
  expect(checkOn(pr, OWN).output.title).toBe("Skipped: it does not carry the label automerge");
  expect(sim.sent({ path: "/merge" })).toEqual([]);
});

test("a PR that became ready with no webhook to say so is found on the interval", async () => {
  const { app, serve, labelled, merged } = await landing({ JOUET_SWEEP_EVERY: "1s" });
  const { job } = labelled("failure");
  await ended(await serve(), 1, { status: "waiting" });
  app.muted = true;
  job.rerun().finish();
  await merged();
});

test("after an outage, and a merge that was made though it answered 502, there is one merge", async () => {
  const { sim, serve, runs, labelled } = await landing();
  const { pr, job } = labelled("failure");
  const service = await serve();
  await ended(service);
  const mend = sim.fault({ forMs: 60_000, when: { path: /pulls\/1$/ }, respond: { status: 503 } });
  sim.fault({ when: { path: "/merge" }, respond: { status: 502 }, after: true });
  pr.label("urgent");
  await ended(service, 1, { status: "given back" });
  mend();
  job.rerun().finish();
  await ended(service, 1, { status: "ok" });
  expect(sim.sent({ path: "/merge" })).toHaveLength(1);
  expect((await runs()).filter(({ json }) => json?.result === "merged")).toMatchObject([
    { writes: [{ outcome: "502" }] },
  ]);
});

test("a token that runs out while CI runs is renewed before it does, and one that is revoked is replaced", async () => {
  const { sim, app, serve, labelled, merged } = await landing();
  app.tokenLifetimeMs = 4000;
  const { job } = labelled("in_progress");
  await waiting(await serve());
  const first = app.tokens.find(({ permissions }) => permissions.contents === "write");
  await eventually(() => expect(Date.now()).toBeGreaterThan(first.expiresAt));
  sim.before({ path: "/merge" }, () =>
    sim.rejectToken(app.tokens.findLast((one) => one.permissions.contents === "write").token),
  );
  job.finish();
  await merged();
  expect(sim.sent({ path: "/merge" }).map(({ status }) => status)).toEqual([401, 200]);
  expect(sim.sent(({ token, status }) => token === first.token && status === 401)).toEqual([]);
});

const TOKEN_TROUBLE = {
  "is slow to accept a new token": ({ app }) => Object.assign(app, { tokenLagMs: 1500 }),
  "fails once to make a token": ({ sim }) =>
    sim.fault({ when: { body: '"contents":"write"' }, respond: { status: 502 } }),
};

for (const [trouble, arrange] of Object.entries(TOKEN_TROUBLE)) {
  test(`a run does not fail when GitHub ${trouble}`, async () => {
    const me = await landing();
    const service = await me.serve();
    await atRest(service, me.app);
    arrange(me);
    me.labelled();
    await me.merged();
    await atRest(service, me.app);
    expect((await me.runs()).filter(({ status }) => status !== "ok")).toEqual([]);
  });
}

test("every request goes through the proxy, the App's requests for tokens too", async () => {
  const { sim, url, env, serveProcess, labelled, merged } = await landing();
  const { asked, address } = await proxyTo(Number(new URL(url).port));
  env.HTTP_PROXY = `http://${address}`;
  labelled();
  const service = await serveProcess();
  await merged();
  await service.stop();
  expect(asked.some((request) => request.url.endsWith("/access_tokens"))).toBe(true);
  expect(asked.length).toBeGreaterThanOrEqual(sim.requests.length);
});

test("its own check, even if the branch requires it, does not keep it from landing an old PR", async () => {
  const { repo, serve, labelled, merged } = await landing();
  repo.protect("main", { checks: ["test", OWN] });
  repo.world.schedule(-3_600_000, () => labelled());
  repo.world.catchUp();
  await serve();
  await merged();
});

test("its own check is not the check that a PR with no CI lacks", async () => {
  const { repo, sim, serve } = await landing();
  repo.world.schedule(-3_600_000, () => repo.openPr({ labels: ["automerge"] }).emptySuite("jouet"));
  repo.world.catchUp();
  const service = await serve();
  await ended(service);
  repo.prs[0].edit({ title: "Look again" });
  await ended(service, 2);
  expect(checkOn(repo.prs[0], OWN)).toMatchObject({ state: "neutral" });
  expect(sim.sent({ path: "/merge" })).toEqual([]);
});

test("a report that GitHub keeps refusing for now does not hold the merge up", async () => {
  const { sim, serve, labelled, merged } = await landing();
  const { job } = labelled("in_progress");
  const respond = { status: 403, headers: { "retry-after": "120" }, body: { message: "secondary rate limit" } };
  sim.fault({ when: { method: "POST", path: "/check-runs" }, forMs: 120_000, respond });
  await serve();
  await eventually(() => expect(sim.sent({ method: "POST", path: "/check-runs" })).toHaveLength(1));
  job.finish();
  await merged();
});

test("with no App, the operator's automation lands as the user, and a repository's are not read", async () => {
  const { repo, sim, serve, define, automation } = await inProcessOperator({ app: false });
  give(repo, AUTO_LAND);
  define(`${AUTO_LAND.replace('"check"', '"comment"')}repo = "acme/widgets"`);
  const pr = repo.openPr({ labels: ["automerge"] });
  pr.check("test");
  await ended(await serve(), 1, { status: "ok" });
  expect(sim.merges).toMatchObject([{ by: "maintainer" }]);
  expect(pr.comments).toMatchObject([{ body: expect.stringContaining("Merged") }]);
  expect((await automation("list")).automations).toMatchObject([{ name: "auto-land" }]);
});
