import { expect } from "vitest";
import { prChangedFire, sweepFire } from "../../engine/automation/fires.ts";
import { queryCost } from "../../engine/github/query-cost.ts";
import { enqueue, enqueueAll } from "../../engine/store/queue.ts";
import { concurrently as test } from "../support/concurrent.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { eventually } from "../support/service.ts";
import { ACTING, ADMIN, AUTO_LAND, commentOnPr, ended, entry, give, logOf, reads, WATCHED, writes } from "./setting.ts";

const OPENED = '{ github = "pull_request.opened" }';
const READ = "github.get(`/repos/{joue.event.repo}`)";
const LOOP = reads(`while true do pcall(function() ${READ} end) end`);
const MINUTE_MS = 60_000;

/** An operator whose installation has `rateLimit` requests, and as many points, for an hour. */
const limited = async (rateLimit, env = {}) => {
  const me = await inProcessOperator({ env: { ...WATCHED, ...env }, rateLimit });
  const ready = (repo = me.repo) => {
    const pr = repo.openPr({ labels: ["automerge"] });
    pr.check("test");
    return pr;
  };
  /** How often `READ` has reached GitHub for this repository. */
  const readsOf = ({ fullName }) =>
    me.sim.requests.filter(({ path, counted }) => counted && path.endsWith(`/repos/${fullName}`)).length;
  /** Waits until this many of the automation's runs have been put off. */
  const deferred = (name, count = 1) =>
    eventually(async () => {
      const runs = (await me.runs(name)).filter(({ reason }) => /rate limit is left for/.test(reason));
      expect(runs).toHaveLength(count);
    });
  return { ...me, ready, readsOf, deferred };
};

const merged = (pr) => eventually(() => expect(pr.state).toBe("merged"));

const metric = async (service, pattern) =>
  Number(
    (await service.call("/metrics", { token: ADMIN })).text.match(
      new RegExp(`^jouet_github_${pattern} (.+)`, "m"),
    )?.[1],
  );

const HOUR_MS = 60 * MINUTE_MS;
const ONE_A_MINUTE = { JOUET_WRITES_PER_MINUTE: "1" };
const waitingWrites = (service) => metric(service, 'writes_waiting{account="[0-9]+"}');

const LONG_LEASE = { JOUET_LEASE: "1w" };

test("a run that spends its budget fails, though it catches every error, and is not run again", async () => {
  const { repo, serve, runs, readsOf } = await limited(5000, { JOUET_REQUESTS_PER_RUN: "30" });
  give(repo, entry("loop", OPENED), { loop: LOOP });
  const service = await serve();
  repo.openPr();
  await ended(service);
  expect(await runs()).toMatchObject([
    { status: "failed", reason: "the run has spent its budget of 30 requests to GitHub" },
  ]);
  expect(readsOf(repo)).toBe(30);
});

test("a query counts by its points", async () => {
  const { repo, sim, serve } = await limited(5000, { JOUET_REQUESTS_PER_RUN: "30" });
  const query = `query Heavy { repository(owner: "acme", name: "widgets") { pullRequests(first: 100) { nodes { commits(first: 9) { nodes { commit { parents(first: 1) { totalCount } } } } } } } }`;
  give(repo, entry("loop", OPENED), { loop: reads(`while true do github.graphql([[${query}]]) end`) });
  const service = await serve();
  repo.openPr();
  await ended(service, 1, { status: "failed" });
  expect(sim.sent({ body: "Heavy" }).map(({ cost }) => cost)).toEqual([10, 10, 10]);
});

test("a query's points are counted through fragments and variables, and one that cannot run costs one", () => {
  const cost = (query, variables) => queryCost(JSON.stringify({ query, variables }));
  const nested =
    "query($n: Int) { a(first: $n) { ...F ... on T { ...F } } } fragment F on T { b(last: 10) { c(first: 5) { id } } }";
  expect(cost(nested, { n: 50 })).toBe(11);
  expect(cost(nested)).toBe(22);
  expect(cost("{ a(first: 1) { ...F } } fragment F on T { ...F }")).toBe(1);
  expect(cost("{ a(first: ")).toBe(1);
});

test("`land --all` lands more PRs than the budget alone would allow, at the cost that GitHub counts", async () => {
  const { repo, sim, serve, ready } = await limited(5000, { JOUET_REQUESTS_PER_RUN: "10" });
  const args = 'args = ["--yes", "--all", "--label", "automerge"]';
  give(repo, `[automation.all]\nroutine = "land"\n${args}\non = [{ github = "pull_request.edited" }]`);
  const prs = Array.from({ length: 12 }, () => ready());
  const service = await serve();
  prs[0].edit({ title: "Go" });
  await ended(service, 1, { status: "ok" });
  expect(sim.merges).toHaveLength(12);
  const queries = sim.sent({ path: "/graphql" });
  expect(queries.map(({ body }) => queryCost(body))).toEqual(queries.map(({ cost }) => cost));
});

test("a repository that loops gets most of the quota, and leaves room for its own merge and another's routine", async () => {
  const { repo, sim, serve, ready, readsOf, deferred } = await limited(300);
  const other = sim.repo("acme/other");
  give(repo, AUTO_LAND + entry("loop", '{ github = "issues.opened" }'), { loop: LOOP });
  give(other, entry("few", OPENED), { few: reads(`for _ = 1, 30 do ${READ} end`) });
  const service = await serve();
  repo.openIssue();
  await deferred("acme/widgets/loop");
  expect(readsOf(repo)).toBeGreaterThan(130);
  expect(readsOf(repo)).toBeLessThanOrEqual(160);

  await merged(ready());
  other.openPr();
  await ended(service, 1, { automation: "acme/other/few", status: "ok" });
  expect(await metric(service, 'requests_deferred_total{account="[0-9]+",priority="normal"}')).toBe(1);
  expect(await metric(service, 'quota_limit{.*resource="core"}')).toBe(300);
  const spent = sim.requests.filter(({ counted, path }) => counted && !path.endsWith("/graphql")).length;
  await eventually(async () =>
    expect(await metric(service, 'quota_remaining{.*"core"}')).toBeLessThanOrEqual(300 - spent),
  );
});

for (const claim of ['report = "check"', "lands = true"])
  test(`routines that loop with \`${claim}\` leave the reserve alone`, async () => {
    const { repo, sim, serve, ready, deferred } = await limited(300);
    const other = sim.repo("acme/other");
    give(repo, entry("loop", OPENED, claim), { loop: LOOP });
    give(other, AUTO_LAND);
    const service = await serve();
    for (let n = 0; n < 6; n++) repo.openPr();
    await deferred("acme/widgets/loop", 6);
    expect(await metric(service, 'quota_remaining{.*"core"}')).toBeGreaterThan(60);
    await merged(ready(other));
  });

test("what was held back for others is given out as the hour runs down, but never the reserve", async () => {
  const { repo, serve, clock, readsOf, deferred } = await limited(300);
  give(repo, entry("loop", OPENED), { loop: LOOP });
  const service = await serve();
  repo.openPr();
  await deferred("acme/widgets/loop");
  const atFirst = readsOf(repo);
  clock.skip(51 * MINUTE_MS);
  await eventually(() => expect(readsOf(repo)).toBeGreaterThan(atFirst + 45));
  await deferred("acme/widgets/loop");
  expect(await metric(service, 'quota_remaining{.*"core"}')).toBeGreaterThanOrEqual(60);
  const inTheHour = readsOf(repo);
  clock.skip(10 * MINUTE_MS);
  await eventually(() => expect(readsOf(repo)).toBeGreaterThan(inTheHour + 130));
});

test("sweeps stop at half of the limit, and REST and GraphQL are counted apart", async () => {
  const { repo, app, serve } = await limited(40);
  const { engine } = await serve();
  const located = { id: repo.id, name: repo.fullName, installation: app.installations.at(-1).id };
  const [sweep, own] = [engine.parts.access.reader(located, "sweep"), engine.parts.access.reader(located)];
  let remaining = Infinity;
  const exhaust = async () => {
    for (;;) remaining = Number((await sweep.get(`/repos/${repo.fullName}`)).headers["x-ratelimit-remaining"]);
  };
  await expect(exhaust()).rejects.toThrow(/REST rate limit is left for sweeps; there is more in (59m|1h)/);
  expect(remaining).toBeGreaterThanOrEqual(20);
  expect(remaining).toBeLessThan(25);
  expect((await own.get(`/repos/${repo.fullName}`)).status).toBe(200);
  expect(await sweep.query("{ viewer { login } }")).toHaveProperty("viewer");
});

test("a rejected token shows in the metrics until GitHub accepts one", async () => {
  const me = await inProcessOperator({ app: false, env: WATCHED });
  me.save("ask", reads('github.get("/repos/acme/widgets")'));
  me.define(entry("ask", ""));
  const service = await me.serve();
  const accept = me.sim.fault({ when: { path: "/widgets" }, respond: { status: 401 }, times: Infinity });
  await service.engine.run("ask");
  expect(await metric(service, 'token_rejected{account="user"}')).toBe(1);
  accept();
  me.clock.skip(2 * MINUTE_MS);
  await service.engine.run("ask");
  expect(await metric(service, 'token_rejected{account="user"}')).toBe(0);
});

test("repositories whose routines never end leave a slot for another's merge", async () => {
  const { repo, sim, serve, ready } = await limited(5000);
  const names = Array.from({ length: 16 }, (_, n) => `stuck${n}`);
  const toml = names.map((name) => `[automation.${name}]\nroutine = "stuck"\non = [${OPENED}]\n`).join("");
  const noisy = [1, 2, 3, 4].map((n) => sim.repo(`acme/noisy${n}`));
  for (const each of noisy) give(each, toml, { stuck: reads("while true do github.repo() end") });
  give(repo, AUTO_LAND);
  const { engine } = await serve();
  for (const each of noisy) each.openPr();
  await eventually(() => expect(engine.parts.dispatcher.counts.working).toBeGreaterThanOrEqual(48));
  await merged(ready());
  expect(engine.parts.dispatcher.counts.working).toBeGreaterThanOrEqual(48);
});

test("a run that is put off after a write goes on where it was, and keeps its count", async () => {
  const { repo, sim, serve, clock, readsOf, deferred, runs } = await limited(300, { JOUET_REQUESTS_PER_RUN: "200" });
  give(repo, entry("loop", OPENED, ACTING), { loop: writes(`${commentOnPr("Begun")} while true do ${READ} end`) });
  const service = await serve();
  repo.openPr();
  await deferred("acme/widgets/loop");
  clock.skip(61 * MINUTE_MS);
  await ended(service, 1, { status: "failed" });
  expect(await runs()).toMatchObject([{ reason: expect.stringContaining("budget of 200") }]);
  expect(readsOf(repo)).toBe(199);
  expect(sim.sent({ method: "POST", path: "/comments" })).toHaveLength(1);
});

test("a run that sleeps between its requests can go on past its budget", async () => {
  const { repo, serve, clock, readsOf, runs } = await limited(5000, { JOUET_REQUESTS_PER_RUN: "3", ...LONG_LEASE });
  give(repo, entry("slow", OPENED), { slow: reads(`for _ = 1, 3 do ${READ} ${READ} joue.sleep("5m") end`) });
  const service = await serve();
  repo.openPr();
  for (let sleeps = 1; sleeps <= 3; sleeps++) {
    await eventually(async () => {
      expect(readsOf(repo)).toBe(2 * sleeps);
      expect(await runs()).toMatchObject([{ reason: "asleep" }]);
    });
    clock.skip(5 * MINUTE_MS);
  }
  await ended(service, 1, { status: "ok" });
});

test("a run that a sweep asked for waits while quota is short, until an event asks for it too", async () => {
  const { repo, app, serve, ready, deferred } = await limited(100);
  give(repo, AUTO_LAND);
  const { engine } = await serve();
  const { access, sql, registry, bus } = engine.parts;
  const automation = await eventually(() => registry.all()[0] ?? expect.unreachable());
  for (let n = 0; n < 51; n++) await access.reader(automation.home).get(`/repos/${repo.fullName}`);
  app.muted = true;
  const pr = ready();
  app.muted = false;
  await sql.write((query) => enqueue(query, sweepFire(automation, repo.fullName, pr.number)));
  bus.send("queued", undefined);
  await deferred("acme/widgets/auto-land");
  expect(pr.state).toBe("open");
  pr.edit({ title: "Now" });
  await merged(pr);
});

test("a sweep that joins an event's run, or is queued ahead of it, does not make it wait for quota", async () => {
  const { repo, app, serve, ready } = await limited(100);
  give(repo, AUTO_LAND);
  const { engine } = await serve();
  const { access, sql, registry, bus } = engine.parts;
  const automation = await eventually(() => registry.all()[0] ?? expect.unreachable());
  for (let n = 0; n < 51; n++) await access.reader(automation.home).get(`/repos/${repo.fullName}`);
  app.muted = true;
  const [joined, behind] = [ready(), ready()];
  const fire = (pr, cause, more) => prChangedFire(automation, repo.fullName, pr.number, cause, more);
  const fires = [
    ...[fire(joined, "status"), sweepFire(automation, repo.fullName, joined.number)],
    // An event that comes once the sweep's run is claimed cannot join it.
    ...[sweepFire(automation, repo.fullName, behind.number), fire(behind, "status", { collapses: false })],
  ];
  await sql.write((query) => enqueueAll(query, fires));
  bus.send("queued", undefined);
  await merged(joined);
  await merged(behind);
});

test("a gate's check and a merge go ahead of the comments that are waiting", async () => {
  const { repo, sim, serve, ready } = await limited(5000, { JOUET_WRITES_PER_MINUTE: "36" });
  const noisy = sim.repo("acme/noisy");
  give(noisy, entry("greet", OPENED, ACTING), { greet: writes(commentOnPr("Hello")) });
  give(repo, AUTO_LAND + entry("policy", OPENED, 'report = "check"'), { policy: reads("") });
  const service = await serve();
  for (let n = 0; n < 80; n++) noisy.openPr();
  await eventually(async () => expect(await waitingWrites(service)).toBeGreaterThan(60));
  await merged(ready());
  expect(await waitingWrites(service)).toBeGreaterThan(0);
});

test("comments wait for hours and past their runs' timeout, and every one is posted", async () => {
  const { repo, sim, serve, clock, runs } = await limited(5000, { ...ONE_A_MINUTE, ...LONG_LEASE });
  const more = 'report = "comment"\ntimeout = "30m"';
  give(repo, entry("say", OPENED, `${ACTING}\n${more}`), { say: writes(`${commentOnPr("Hello")} print("Said")`) });
  const service = await serve();
  for (let n = 0; n < 6; n++) repo.openPr();
  const posted = () => sim.sent({ method: "POST", path: "/comments" });
  const { access } = service.engine.parts;
  await eventually(() => {
    const waiting = [...access.accounts.values()].reduce((sum, { pacer }) => sum + pacer.waiting, 0);
    const over = logOf(service).filter(({ status }) => status === "ok").length;
    // Time is skipped only while no run is at work, since that would count towards its timeout.
    if (waiting + over === 6) clock.skip(20 * MINUTE_MS);
    expect(over, service.output.stdout).toBe(6);
  });
  expect(posted()).toHaveLength(12);
  expect(posted().at(-1).at - posted()[0].at).toBeGreaterThan(HOUR_MS);
  expect((await runs()).flatMap(({ reason }) => reason ?? [])).toEqual([]);
});

test("a lander's comment that waits for its turn makes way for the next landing", async () => {
  const { repo, sim, serve, runs } = await limited(5000, ONE_A_MINUTE);
  give(repo, AUTO_LAND.replace('"check"', '"comment"'));
  const service = await serve();
  const failing = () => {
    const pr = repo.openPr({ labels: ["automerge"] });
    pr.check("test", "failure");
    return pr;
  };
  failing();
  await eventually(() => expect(sim.sent({ method: "POST", path: "/comments" })).toHaveLength(1));
  const pr = failing();
  await eventually(async () => expect(await waitingWrites(service)).toBe(1));
  const [waiting] = (await runs()).filter((run) => run.pr === pr.number && run.status === "running");
  pr.edit({ title: "Another title" });
  await ended(service, 1, { run: waiting.id });
  expect(sim.sent({ method: "POST", path: "/comments" })).toHaveLength(1);
});
