import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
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
import { eventually } from "../support/service.ts";
import { needs } from "../support/tools.ts";

const KILLS = Number(process.env.JOUET_KILLS ?? 6);
const SEED = Number(process.env.JOUET_SEED ?? 1);
const DELIVERIES_A_LIFE = 30;

const storeOf = ({ home }) => join(home, ".local/state/jouet/service.db");

test(
  `killed ${KILLS} times under load, it loses no acknowledged delivery and makes no write twice`,
  async () => {
    // A long run makes more requests than an hour's quota allows, and would then be put off until the reset.
    const site = await worksite(TWO_WRITES, { rateLimit: 1e9 });
    const prs = Array.from({ length: 24 }, () => site.repo.openPr());
    const acknowledged = () =>
      site.app.deliveries.filter(({ status }) => status === 202).map(({ body }) => JSON.parse(body).mark);
    let sent = 0;
    const send = () => void site.edit(prs[sent % prs.length], `m${sent++}`);

    const moment = fc.record({ requests: fc.noBias(fc.nat(2 * DELIVERIES_A_LIFE)), ms: fc.noBias(fc.nat(12)) });
    for (const [life, { requests: drawn, ms }] of fc.sample(moment, { seed: SEED, numRuns: KILLS }).entries()) {
      // A run that gains nothing in 12 lives is given up, so every eighth is long enough for each to get on.
      const requests = life % 8 === 7 ? 4 * DELIVERIES_A_LIFE : drawn;
      const service = await site.serve();
      const [until, most] = [site.sim.requests.length + requests, sent + DELIVERIES_A_LIFE];
      for (const end = Date.now() + 10_000; site.sim.requests.length < until && Date.now() < end; await sleep(5))
        if (sent < most) send();
      for (let last = 0; last < 4; last++) send();
      await sleep(ms);
      expect((await service.stop("SIGKILL")).code).toBe("SIGKILL");
      await site.app.settled();
    }

    await site.serve();
    await eventually(async () => {
      const runs = await site.ended(1);
      expectEachOnce(acknowledged(), runs, site.said());
    });
    expect(new Set(acknowledged()).size).toBeGreaterThan(KILLS);
  },
  180_000 + KILLS * 15_000,
);

test("after a kill, a run that had not written runs again, and one that had begun to goes on", async () => {
  const site = await worksite(`if mark == "writer" then ${say("begun")} ${say("done")} end\n${WAIT}`);
  const [reader, writer] = [pendingPr(site.repo), pendingPr(site.repo)];
  const service = await site.serve();
  await site.edit(reader.pr, "reader");
  await site.waiting(1);
  site.sim.before({ body: "writer done" }, () => service.stop("SIGKILL"));
  site.sim.fault({ when: { body: "writer done" }, respond: "drop", after: true });
  await site.edit(writer.pr, "writer");
  await eventually(() => expect(service.child.signalCode).toBe("SIGKILL"));

  reader.check.finish("success");
  writer.check.finish("success");
  await site.serve();
  await site.edit(writer.pr, "next");
  const runs = await site.ended(3);
  expect(runs).toMatchObject([
    { status: "ok", output: "reader\n" },
    { status: "ok", output: "writer\n", writes: [{ outcome: "201" }, { outcome: "201" }] },
    { status: "ok", output: "next\n" },
  ]);
  expect(site.said()).toEqual(["writer begun", "writer done"]);
});

needs("prlimit")("with no room to store a delivery it answers 503, and it recovers when there is room", async () => {
  const site = await worksite(TWO_WRITES);
  const pr = site.repo.openPr();
  const service = await site.serve();
  const limit = (bytes) => execFileSync("prlimit", ["--pid", String(service.child.pid), `--fsize=${bytes}:`]);
  const answers = new Map();
  const send = async () => {
    const mark = `m${answers.size}`;
    answers.set(mark, undefined).set(mark, await site.edit(pr, mark, { padding: "x".repeat(25_000) }));
  };

  limit(2 ** 21);
  for (let round = 0; round < 12; round++) await Promise.all(Array.from({ length: 8 }, send));
  expect(new Set(answers.values())).toEqual(new Set([202, 503]));
  expect(service.output.stdout).toContain("cannot use the store");

  limit("unlimited");
  // One that was turned away is not taken for a duplicate.
  const refused = site.app.deliveries.find(({ status }) => status === 503);
  answers.set(JSON.parse(refused.body).mark, await site.app.webhook.redeliver(refused));
  expect(answers.get(JSON.parse(refused.body).mark)).toBe(202);
  const acknowledged = [...answers.keys()].filter((mark) => answers.get(mark) === 202);
  const runs = await site.ended(acknowledged.length);
  expectEachOnce(acknowledged, runs, site.said());
});

needs("prlimit")("a write that cannot be logged is not sent, and its run is made again later", async () => {
  const site = await worksite(`${READ}\npcall(function() ${say("done")} end)`);
  const service = await site.serve();
  const limit = (bytes) => execFileSync("prlimit", ["--pid", String(service.child.pid), `--fsize=${bytes}:`]);
  site.sim.before({ path: "/labels" }, () => limit(1));
  await site.edit(site.repo.openPr(), "a");
  await eventually(() => expect(service.output.stdout).toContain("storing the end of run"));
  expect(site.said()).toEqual([]);

  limit("unlimited");
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);
  expect(site.said()).toEqual(["a done"]);
});

test("on SIGTERM, runs that work, wait or are queued are left for the next start, and each makes its writes once", async () => {
  const site = await worksite(`if mark == "waiter" then ${WAIT} end\n${TWO_WRITES}`);
  const { pr, check } = pendingPr(site.repo);
  const other = site.repo.openPr();
  const service = await site.serve();
  await site.edit(pr, "waiter");
  await site.parked(1);
  site.sim.latencyMs = 50;
  await Promise.all([site.edit(other, "worker"), site.app.settled().then(() => site.edit(other, "queued"))]);
  await eventually(() => expect(site.said()).toEqual(["worker begun"]));
  expect((await service.stop()).code).toBe(0);
  expect((await site.history()).map(({ status }) => status)).toEqual([
    "running",
    expect.stringMatching(/ok|running/),
    "queued",
  ]);

  site.sim.latencyMs = 0;
  check.finish("success");
  await site.serve();
  const runs = await site.ended(3);
  expect(runs.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
  expectEachOnce(["waiter", "worker", "queued"], runs, site.said());
});

test("SIGTERM does not wait for a run that has written and never ends, and the next service goes on with it", async () => {
  const spin = `repeat local labels = ${READ}.body until #labels > 0`;
  const site = await worksite(`${say("begun")}\n${spin}\n${say("done")}`, { env: { JOUET_DRAIN_TIMEOUT: "1h" } });
  const pr = site.repo.openPr();
  const service = await site.serve();
  site.sim.latencyMs = 100;
  await site.edit(pr, "a");
  await eventually(() => expect(site.sim.sent({ path: "/labels" })).not.toEqual([]));
  expect((await service.stop()).code).toBe(0);
  pr.label("go");
  await site.serve();
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);
  expect(site.said()).toEqual(["a begun", "a done"]);
});

test("a second service on the same file refuses to start, and leaves the first one's run alone", async () => {
  const site = await worksite(`${say("begun")}\n${WAIT}`);
  const { pr, check } = pendingPr(site.repo);
  await site.serve();
  await site.edit(pr, "a");
  await site.waiting(1);
  expect(await site.jouet("serve", "--port", "0")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("another service is running"),
  });
  site.app.muted = false;
  check.finish("success");
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);
});

test("a run whose lease was taken sends no write, and does not overwrite its new owner's result", async () => {
  const site = await worksite(TWO_WRITES);
  const service = await site.serve();
  site.sim.before({ path: "/labels" }, () =>
    new Database(storeOf(site)).exec("UPDATE runs SET owner = 'another', attempts = attempts + 1").close(),
  );
  await site.edit(site.repo.openPr(), "a");
  await eventually(() => expect(service.output.stdout).toContain('"status":"given back"'));
  expect(site.said()).toEqual([]);
  expect(await site.history()).toMatchObject([{ status: "running" }]);
});

test("a run outlasts its lease for as long as the service lives", async () => {
  const work = "for _ = 1, 8 do joue.sleep(0.5) end";
  const site = await worksite(`${say("begun")}\n${work}\n${say("done")}`, { env: { JOUET_LEASE: "3s" } });
  const service = await site.serve();
  await site.edit(site.repo.openPr(), "a");
  expect((await site.ended(1)).map((run) => [markOf(run), run.status])).toEqual([["a", "ok"]]);
  expect(service.output.stdout).not.toContain("given back");
});

test("a stop is no failure of a run's, so one that is stopped again and again is not given up", async () => {
  const site = await worksite(UNTIL_LABELLED);
  const pr = site.repo.openPr();
  let service = await site.serve();
  await site.edit(pr, "patient");
  const stopWhileItWorks = async () => {
    const looks = site.sim.sent({ path: "/labels" }).length;
    await eventually(() => expect(site.sim.sent({ path: "/labels" }).length).toBeGreaterThan(looks));
    await service.stop();
  };
  await stopWhileItWorks();
  new Database(storeOf(site)).exec("UPDATE runs SET failure_count = failure_count + 11").close();

  service = await site.serve();
  await stopWhileItWorks();
  pr.label("go");
  await site.serve();
  expect(await site.ended(1)).toMatchObject([{ status: "ok" }]);
});
