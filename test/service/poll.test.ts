import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { assembleParts } from "../../engine/admin/parts.ts";
import { readSettings } from "../../engine/settings/settings.ts";
import { openStore } from "../../engine/store/open.ts";
import { FEEDS, readFeed } from "../../engine/triggers/poll/feeds.ts";
import { Poller } from "../../engine/triggers/poll/poller.ts";
import { startSchedules } from "../../engine/triggers/schedule/scheduler.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { routine } from "../support/cli.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { eventually, operator } from "../support/service.ts";
import { gauge, WATCHED } from "./setting.ts";

const TELL = routine(`local event, payload = joue.event, joue.event.payload or {}
  print(event.name, event.action or payload.ref, event.pr or (payload.issue and payload.issue.number) or "")`);

const automation = (name, on, repo = "acme/widgets") =>
  `[automation.${name}]\nroutine = "tell"\nrepo = "${repo}"\non = [${on}]\n`;
const polled = (event, more = "") => `{ github = "${event}", poll = "1s"${more} }`;

/** With `asProcess`, the service is the built `jouet serve`, and time passes only by itself. */
const polling = async (toml, { app = false, asProcess = false } = {}) => {
  const me = await (asProcess ? operator : inProcessOperator)({ app });
  const until = asProcess ? eventually : me.clock.hurry;
  me.save("tell", TELL);
  me.define(toml);
  /** Waits for a look that began after this call, and found nothing new. */
  const settled = async (path) => {
    const from = me.sim.requests.length;
    const unchanged = ({ status, path: asked }) => status === 304 && asked.includes(path);
    await until(() => expect(me.sim.requests.slice(from).some(unchanged)).toBe(true));
  };
  const told = async (name) => (await me.runs(name)).reverse().map(({ output }) => output?.replace(/\s+/g, " ").trim());
  const tells = (name, expected) => until(async () => expect(await told(name)).toEqual(expected));
  return { ...me, until, settled, told, tells };
};

test("a laptop with no public address hears of what happens from now on, and not of history", async () => {
  const { repo, sim, serve, settled, tells } = await polling(
    automation("opened", polled("pull_request.opened")) +
      automation("merged", polled("pull_request.closed", ", merged = true")) +
      automation("issues", polled("issues.opened")) +
      automation("pushes", polled("push", ', branches = "release/*"')),
  );
  const [old, dropped, gone] = [repo.openPr(), repo.openPr(), repo.openPr()];
  gone.merge();
  repo.openIssue();
  repo.branch("release/1");
  await serve();
  await settled("/activity");

  repo.openPr();
  repo.openIssue();
  old.merge();
  dropped.close();
  gone.comment("A late word moves it to the top of the list");
  repo.commit({ branch: "release/1" });
  await tells("pushes", ["push refs/heads/release/1"]);
  await settled("/activity");
  await tells("opened", ["pull_request opened 5"]);
  await tells("merged", ["pull_request closed 1"]);
  await tells("issues", ["issues opened 6"]);

  sim.requests.length = 0;
  await settled("/activity");
  expect(sim.requests.filter(({ counted }) => counted)).toEqual([]);
});

test("nothing is missed or repeated across a crash, an outage and several pages of news", async () => {
  const { repo, sim, serve, settled, runs } = await polling(automation("opened", polled("pull_request.opened")), {
    asProcess: true,
  });
  const first = await serve();
  await settled("/pulls");
  await first.stop("SIGKILL");
  const numbers = Array.from({ length: 120 }, () => repo.openPr().number);
  sim.fault({ when: { path: /page=2/ }, respond: { status: 502 }, times: 5 });
  const second = await serve();
  await eventually(() => expect(second.output.stdout).toContain("polling pull_request.opened for opened failed"));
  await settled("/pulls");
  expect((await runs("opened")).map(({ pr }) => pr).reverse()).toEqual(numbers);
});

test("GitHub is down when polling first starts, and what happens meanwhile is not taken for history", async () => {
  const { repo, sim, serve, until, tells } = await polling(automation("opened", polled("pull_request.opened")));
  repo.openPr();
  const endOutage = sim.fault({ respond: { status: 503 }, times: Infinity });
  const service = await serve();
  await until(() => expect(service.output.stdout).toContain("for opened failed"));
  repo.openPr();
  endOutage();
  await tells("opened", ["pull_request opened 2"]);
});

test("a second automation starts from its own now, and a missing repository holds up no other", async () => {
  const first = automation("first", polled("pull_request.opened"));
  const { repo, serve, settled, tells, define } = await polling(first);
  const service = await serve();
  await settled("/pulls");
  await service.stop();
  repo.openPr();
  define(first +
    automation("second", polled("pull_request.opened")).replace('"acme/widgets"', '["acme/no", "acme/widgets"]'));
  const again = await serve();
  await settled("/pulls");
  repo.openPr();
  await tells("first", ["pull_request opened 1", "pull_request opened 2"]);
  await tells("second", ["pull_request opened 2"]);
  expect(again.output.stdout.match(/no repository acme\/no/g)).toHaveLength(1);
});

test("pr.changed notices all that can change a verdict, and costs nothing while nothing does", async () => {
  const { repo, sim, serve, until, settled, told } = await polling(
    automation("watch", polled("pr.changed", ', labels = "go"')),
  );
  const pr = repo.openPr({ labels: ["go"] });
  const other = repo.openPr();
  const job = pr.check("test", "in_progress");
  await serve();
  await settled("/git/ref");
  // A change would join a run from the start that is still queued.
  await eventually(async () => expect(await told("watch")).not.toContain(undefined));
  const changes = [
    ["check_run 1", () => job.finish("success")],
    ["status 1", () => pr.status("deploy", "success")],
    ["pull_request_review 1", () => pr.review("approved")],
    ["pull_request 1", () => pr.push()],
    ["push 1", () => repo.commit()],
    ["pull_request 2", () => other.label("go")],
    ["pull_request.closed 2", () => other.close()],
  ];
  for (const [expected, change] of changes) {
    const before = (await told("watch")).length;
    change();
    await until(async () => expect((await told("watch")).slice(before)).toEqual([`pr.changed ${expected}`]));
  }
  sim.requests.length = 0;
  await settled("/git/ref");
  expect(sim.requests.filter(({ counted }) => counted)).toEqual([]);
});

test("a repository's own automation lands a PR by polling, with an App whose webhooks never come", async () => {
  const { repo, sim, app, serve, until } = await polling("", { app: true });
  app.muted = true;
  repo.writeFile(
    ".jouet/automations.toml",
    '[automation.land]\nroutine = "land"\nargs = "--yes"\non = [{ github = "pr.changed", poll = "30s" }]\n',
  );
  const pr = repo.openPr();
  pr.check("test", "success");
  await serve();
  await until(() => expect(sim.sent({ path: "/check-runs" }).map(({ status }) => status)).toContain(200));
  await until(() => expect(sim.merges).toMatchObject([{ sha: pr.sha }]));
});

test("three services on one store fire each polled event and each slot once", async () => {
  const me = await polling(
    automation("opened", polled("pull_request.opened")) + automation("once", '{ at = "2020-01-01T00:00:00Z" }'),
    { asProcess: true },
  );
  const life = new AbortController();
  const sql = await openStore(me.env);
  onTestFinished(() => {
    life.abort();
    return sql.close();
  });
  const given = { settings: readSettings(me.env), log: pino({ level: "silent" }), signal: life.signal, sql };
  me.sim.latencyMs = 50;
  for (const core of await Promise.all([1, 2, 3].map(() => assembleParts(given)))) {
    startSchedules(core);
    new Poller(core).start();
  }
  await me.settled("/pulls");
  me.repo.openPr();
  await eventually(async () => expect(await me.runs("opened")).not.toEqual([]));
  await me.settled("/pulls");
  expect((await me.runs()).map(({ automation }) => automation)).toEqual(["opened", "once"]);
});

test("one OWNER/* that cannot be listed holds up no other repository, and catches up afterwards", async () => {
  const toml = automation("opened", polled("pull_request.opened")).replace('"acme/widgets"', '["rival/*", "acme/*"]');
  const { repo, sim, serve, settled, tells } = await polling(toml);
  const rival = sim.repo("rival/gadgets");
  const mend = sim.fault({ when: { body: '"rival"' }, respond: { status: 403 }, times: Infinity });
  await serve();
  await settled("/pulls");
  repo.openPr();
  rival.openPr({ number: 7 });
  await tells("opened", ["pull_request opened 1"]);
  mend();
  await tells("opened", ["pull_request opened 1", "pull_request opened 7"]);
});

test("a repository that answers 502 is retried alone while the others are polled on time, and is counted", async () => {
  const me = await polling(automation("opened", polled("pull_request.opened"), "acme/*"));
  const { repo, sim, serve, settled, tells, until } = me;
  const broken = sim.repo("acme/broken");
  Object.assign(me.env, WATCHED);
  const service = await serve();
  const failing = (count) => until(async () => expect(await gauge(service, "polls_failing")).toBe(count));
  await settled("broken/pulls");
  const mend = sim.fault({ when: { path: /broken/ }, respond: { status: 502 }, times: Infinity });
  await failing(1);
  const from = sim.requests.length;
  const polls = (name) => sim.requests.slice(from).filter(({ path }) => path.includes(`${name}/pulls`)).length;
  await until(() => expect(polls("broken")).toBeGreaterThanOrEqual(8));
  // Eight requests are two polls of the broken repository, with their retries.
  expect(polls("widgets")).toBeGreaterThan(3);

  repo.openPr();
  broken.openPr({ number: 7 });
  await tells("opened", ["pull_request opened 1"]);
  mend();
  await tells("opened", ["pull_request opened 1", "pull_request opened 7"]);
  await failing(0);
});

test.each([
  ["agrees with ours", "12:00:10", [2]],
  ["is a minute ahead", "12:01:10", []],
  ["is a minute behind", "11:59:10", [1, 2]],
])("news starts when polling did, where GitHub's clock %s", async (_, theirs, expected) => {
  const at = (time) => `2027-01-02T${time}Z`;
  const clock = simulatedClock(Date.parse(at("12:00:10.200")));
  const pr = (number, time) => ({ number, created_at: at(time), updated_at: at(time) });
  const body = [pr(2, "12:00:01"), pr(1, "12:00:00")];
  const github = { get: async () => ({ status: 200, headers: { date: new Date(at(theirs)).toUTCString() }, body }) };
  const since = Date.parse(at("12:00:00.900"));
  const { payloads } = await readFeed(github, "acme/widgets", FEEDS["pull_request.opened"], undefined, since, clock);
  expect(payloads.map(({ number }) => number)).toEqual(expected);
});
