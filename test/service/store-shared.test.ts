import { join } from "node:path";
import { expect, test } from "vitest";
import { routine, scratch, user, write } from "../support/cli.ts";
import {
  expectEachOnce,
  markOf,
  pendingPr,
  READ,
  say,
  TWO_WRITES,
  UNTIL_LABELLED,
  WAIT,
  worksite,
} from "../support/load.ts";
import { PASSWORD, postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";

const postgres = postgresOfFile();

const shared = async (body, env = {}) =>
  worksite(body, { env: { JOUET_DATABASE_URL: await (await postgres()).database(), JOUET_LEASE: "4s", ...env } });

const sendTo = ({ app }, { url }) => app.deliverTo(`${url}/api/github/webhooks`);

/** A service on a machine whose clock is off by `ms`. */
const serveSkewed = async (site, ms) => {
  const preload = write(join(scratch(), "skew.cjs"), `const { now } = Date; Date.now = () => now() + ${ms};`);
  site.env.NODE_OPTIONS = `--require ${preload}`;
  return site.serve().finally(() => delete site.env.NODE_OPTIONS);
};

/** The marks of the requests that GitHub got, in order, with repeats in a row left out. */
const turns = ({ sim }, marks) =>
  sim.requests
    .map(({ path, json }) => path.match(/mark=(\w+)/)?.[1] ?? json?.body?.split(" ")[0])
    .filter((mark) => marks.includes(mark))
    .filter((mark, at, all) => mark !== all[at - 1]);

withPostgres("one of three services is killed mid-run: each delivery runs once, one at a time for a PR", async () => {
  const site = await shared(
    `if mark == "writer" then ${say("before the wait")} end\nif mark == "writer" or mark == "reader" then ${READ} ${WAIT} end\n${TWO_WRITES}`,
  );
  const held = [pendingPr(site.repo), pendingPr(site.repo)];
  const prs = [...held.map(({ pr }) => pr), ...Array.from({ length: 4 }, () => site.repo.openPr())];
  const victim = await site.serve();
  await site.edit(prs[0], "reader");
  await site.edit(prs[1], "writer");
  await site.waiting(2);
  // Each is further from the first than a lease is long.
  const services = [victim, await serveSkewed(site, 6000), await serveSkewed(site, -6000)];

  const marksOf = prs.map((_, at) => [["reader"], ["writer"]][at] ?? []);
  site.sim.latencyMs = 10;
  for (let at = 0; at < 72; at++) {
    if (at === 36) {
      expect((await site.history()).slice(0, 2)).toMatchObject([{ status: "running" }, { status: "running" }]);
      await services.shift().stop("SIGKILL");
      for (const { check } of held) check.finish("success");
    }
    marksOf[at % prs.length].push(`m${at}`);
    // Every delivery comes to two services at once.
    const answers = [0, 1].map((next) => {
      sendTo(site, services[(at + next) % services.length]);
      return site.edit(prs[at % prs.length], `m${at}`);
    });
    expect(await Promise.all(answers)).toEqual([202, 202]);
  }

  const runs = await site.ended(74);
  expectEachOnce(marksOf.flat(), runs, site.said());
  expect(runs.filter((run) => ["reader", "writer"].includes(markOf(run)))).toMatchObject([
    { status: "ok" },
    { status: "ok" },
  ]);
  for (const marks of marksOf) expect(new Set(turns(site, marks)).size).toBe(turns(site, marks).length);
  for (const { output } of services) expect(output.stdout).toContain("run ended");
});

withPostgres("one of three services is killed between schedule slots: each slot runs once", async () => {
  const site = await shared("");
  const pr = site.repo.openPr();
  const comment = `github.request("POST", "/repos/acme/widgets/issues/${pr.number}/comments", { body = joue.event.payload.scheduled_at })`;
  site.save("tick", routine(comment, { capabilities: "github.write" }));
  const services = [await site.serve(), await site.serve(), await site.serve()];
  const slots = Array.from({ length: 10 }, (_, at) => new Date(Date.now() + 1500 + at * 300).toISOString());
  const on = slots.map((slot) => `{ at = "${slot}" }`);
  site.define(`[automation.job]\nroutine = "tick"\nargs = ["--yes"]\nrepo = "acme/widgets"\non = [${on}]`);
  await eventually(() => expect(site.said().length).toBeGreaterThan(2));
  await services[0].stop("SIGKILL");

  const runs = await site.ended(slots.length);
  expect(runs.map(({ writes }) => writes[0].entry.match(/"body":"(.*)"/)[1]).sort()).toEqual(slots);
  expect(new Set(site.said()).size).toBe(site.said().length);
  expect(runs.filter(({ status }) => status === "ok").length).toBeGreaterThanOrEqual(slots.length - 1);
});

withPostgres("a service that was frozen past its lease sends no write when it thaws", async () => {
  const site = await shared(TWO_WRITES);
  const frozen = await site.serve();
  site.sim.before({ path: "/labels" }, () => frozen.child.kill("SIGSTOP"));
  await site.edit(site.repo.openPr(), "a");
  await eventually(() => expect(site.sim.sent({ path: "/labels" })).toHaveLength(1));
  await site.serve();
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);

  frozen.child.kill("SIGCONT");
  await eventually(() => expect(frozen.output.stdout).toContain('"status":"given back"'));
  expect(site.said()).toEqual(["a begun", "a done"]);
  expect(await site.history()).toMatchObject([{ status: "ok" }]);
});

withPostgres("a webhook to one service wakes a run that waits at another", async () => {
  const site = await shared(WAIT.replace("pr =", 'interval = "10m", pr ='));
  const { pr, check } = pendingPr(site.repo);
  await site.serve();
  await site.edit(pr);
  await site.waiting(1);
  await site.serve();
  site.app.muted = false;
  check.finish("success");
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);
});

withPostgres("while the database is down the service answers 503 and stops its runs, and then it goes on", async () => {
  // Sleeps this short are not parked, so the run is at work when the database goes.
  const site = await shared(`${UNTIL_LABELLED}\n${TWO_WRITES}`);
  const pr = site.repo.openPr();
  const service = await site.serve();
  await site.edit(pr, "before");
  await eventually(() => expect(site.sim.sent({ path: "/labels" })).not.toEqual([]));

  const server = await postgres();
  await server.stop();
  try {
    expect(await site.edit(pr, "refused")).toBe(503);
    expect(await service.call("/healthz")).toMatchObject({ status: 503, text: expect.not.stringContaining("127.0") });
    await eventually(() => expect(service.output.stdout).toContain("storing the end of run"));
  } finally {
    await server.start();
  }
  pr.label("go");
  expect(await site.edit(pr, "after")).toBe(202);
  const runs = await site.ended(2);
  expect(runs.map((run) => [markOf(run), run.status])).toEqual([
    ["before", "ok"],
    ["after", "ok"],
  ]);
  const { code, stdout, stderr } = await service.stop();
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(PASSWORD);
});

withPostgres("a database that cannot be used is named with the cause and without the password", async () => {
  const { jouet } = await user();
  const url = await (await postgres()).database();
  const cases = [
    [url.replace(PASSWORD, `${PASSWORD}x`), "password authentication failed"],
    [`${url}x`, "does not exist"],
    [`${url}?host=${scratch()}`, "ENOENT"],
  ];
  for (const [JOUET_DATABASE_URL, cause] of cases) {
    const { code, stdout, stderr } = await jouet("serve", "--port", "0", { env: { JOUET_DATABASE_URL } });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
    expect(stderr).toMatch(/^jouet: cannot open the store at JOUET_DATABASE_URL: .*\n$/);
    expect(stdout + stderr).not.toContain(PASSWORD);
  }
});

test.each([
  `mysql://me:${PASSWORD}@127.0.0.1/jouet`,
  `postgres://me:1/${PASSWORD}@127.0.0.1/jouet`,
  `postgres://me:1#${PASSWORD}@127.0.0.1/jouet`,
  `postgres://me:1?${PASSWORD}@127.0.0.1/jouet`,
  `host=127.0.0.1 password=${PASSWORD}`,
])("the miswritten address %s is refused without being shown", async (JOUET_DATABASE_URL) => {
  const { code, stderr } = await (await user()).jouet("automation", "runs", { env: { JOUET_DATABASE_URL } });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("must look like postgres://") });
  expect(stderr).not.toContain(PASSWORD);
});
