import { describe, expect, test } from "vitest";
import { routine } from "../support/cli.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { eventually, operator } from "../support/service.ts";
import { wallClock } from "./schedule-clock.ts";

const automation = (name, on, more = "") => `[automation.${name}]\nroutine = "tell"\non = [${on}]\n${more}\n`;

/** Gives an operator these automations, and a routine that prints the slot it runs for. */
const withSchedules = (me, toml) => {
  me.save("tell", routine("print(joue.event.payload.scheduled_at)"));
  me.define(toml);
  const next = async (name) => (await me.automations()).find((found) => found.name === name)?.next_fire;
  /** Oldest first, once there are `count` and all have ended. */
  const ended = async (name, count) => {
    await me.clock.hurry?.(async () => expect((await me.runs(name)).length).toBeGreaterThanOrEqual(count));
    return eventually(async () => {
      const runs = (await me.runs(name)).reverse();
      expect(runs.filter(({ status }) => status !== "queued" && status !== "running")).toHaveLength(count);
      expect(runs).toHaveLength(count);
      return runs;
    });
  };
  /** It stores its cursors before it answers a request, and only then may the clock be set. */
  const serve = async () => {
    const service = await me.serve();
    await service.call("/healthz");
    return service;
  };
  return { ...me, next, ended, serve };
};

const scheduled = async (start, toml) => withSchedules(await inProcessOperator({ app: false, start }), toml);

/** The same with the built `jouet serve`, which can be killed and has a time zone of its own. */
const scheduledProcess = async (start, toml, env = {}) => {
  const me = await operator({ app: false, env });
  return withSchedules({ ...me, clock: wallClock(me, start) }, toml);
};

const slotsOf = (runs) => runs.map(({ output }) => output?.trim().slice(0, 16));

describe("downtime", () => {
  const FILE = [
    automation("hourly", '{ every = "1h" }'),
    automation("once", "{ at = 2027-01-04T11:00:00Z }"),
    automation("strict", '{ cron = "0 * * * *", timezone = "UTC" }', "catch_up = false"),
  ].join("");

  test("an interval and a one-off fall due in five hours of downtime, and each fires once, late", async () => {
    const { clock, serve, ended, next } = await scheduledProcess("2027-01-04T09:10:00Z", FILE);
    await (await serve()).stop();
    clock.set("2027-01-04T14:30:00Z");
    const service = await serve();
    expect(await ended("hourly", 1)).toMatchObject([
      { status: "ok", trigger: "every", late: true, missed: 4, reason: "late; 4 other slots missed" },
    ]);
    expect(await ended("once", 1)).toMatchObject([{ status: "ok", trigger: "at", late: true, missed: 0 }]);
    expect(await ended("strict", 1)).toMatchObject([
      { status: "skipped", reason: "5 slots missed, and catch_up is false" },
    ]);
    expect(await next("hourly")).toMatch(/^2027-01-04T15:10/);
    expect(await next("once")).toBeUndefined();

    await service.stop("SIGKILL");
    await serve();
    clock.set("2027-01-04T15:00:00Z");
    const [, onTime] = await ended("strict", 2);
    expect([onTime.status, onTime.late]).toEqual(["ok", undefined]);
    await Promise.all([ended("hourly", 1), ended("once", 1)]);
  });

  test("a laptop that slept catches up when it wakes", async () => {
    const { clock, serve, ended } = await scheduled("2027-01-04T09:10:00Z", FILE);
    await serve();
    clock.set("2027-01-04T14:30:00Z");
    expect(await ended("hourly", 1)).toMatchObject([{ late: true, missed: 4 }]);
  });

  test("a one-off that is already past fires once, even if it is taken out and put back", async () => {
    const once = automation("once", '{ at = "2026-12-01T09:00:00Z" }');
    const { clock, serve, ended, define } = await scheduled("2027-01-04T09:10:00Z", once);
    await serve();
    expect(await ended("once", 1)).toMatchObject([{ status: "ok", late: true, reason: "late" }]);
    define(automation("a", '{ at = "2026-12-01T09:00:00Z" }'));
    await ended("a", 1);
    clock.set("2027-02-04T09:10:00Z");
    define(once + automation("b", '{ at = "2026-12-01T09:00:00Z" }'));
    await ended("b", 1);
    await ended("once", 1);
  });
});

test("the clocks go back in New York on a host in Auckland", async () => {
  const { clock, serve, ended, next } = await scheduledProcess(
    "2027-11-07T05:10:00Z",
    automation("daily", '{ cron = "30 1 * * *", timezone = "America/New_York" }') +
      automation("often", '{ cron = "*/30 * * * *", timezone = "America/New_York" }'),
    { TZ: "Pacific/Auckland" },
  );
  await serve();
  const slots = ["2027-11-07T05:30", "2027-11-07T06:00", "2027-11-07T06:30"];
  for (const [at, slot] of slots.entries()) {
    clock.set(`${slot}:00Z`);
    expect(slotsOf(await ended("often", at + 1))).toEqual(slots.slice(0, at + 1));
  }
  expect(slotsOf(await ended("daily", 1))).toEqual(["2027-11-07T05:30"]);
  expect(await next("daily")).toBe("2027-11-08T06:30:00.000Z");
});

test("a clock that is put back a little repeats no slot, and one that was a year ahead silences nothing", async () => {
  const file = automation("hourly", '{ cron = "0 * * * *", timezone = "UTC" }');
  const { clock, serve, ended, next, define } = await scheduled("2028-01-04T08:59:00Z", file);
  await serve();
  clock.set("2028-01-04T09:00:00Z");
  await ended("hourly", 1);
  clock.set("2028-01-04T08:59:59Z");
  define(file + automation("marker", '{ at = "2028-01-04T09:00:00.5Z" }'));
  await ended("marker", 1);
  await ended("hourly", 1);
  expect(await next("hourly")).toBe("2028-01-04T10:00:00.000Z");

  clock.set("2027-01-04T08:59:57Z");
  expect(slotsOf(await ended("hourly", 2))).toEqual(["2028-01-04T09:00", "2027-01-04T09:00"]);
});

test("editing one trigger leaves the others' times alone, and a mistake only puts a slot off", async () => {
  const withOther = (other) => automation("job", `${other}, { every = "1h" }`);
  const marker = (name) => automation(name, '{ at = "2027-01-01T00:00:00Z" }');
  const { clock, serve, ended, next, define } = await scheduled("2027-01-04T09:00:00Z", withOther('{ every = "5h" }'));
  await serve();
  const due = await next("job");
  clock.set("2027-01-04T09:40:00Z");
  define(withOther('{ api = true }, { every = "7h" }') + marker("a"));
  await ended("a", 1);
  expect(await next("job")).toBe(due);

  define(withOther('{ evry = "7h" }') + marker("b"));
  await ended("b", 1);
  clock.set("2027-01-04T11:30:00Z");
  define(withOther('{ every = "7h" }'));
  expect(await ended("job", 1)).toMatchObject([{ status: "ok", late: true, missed: 1 }]);
});

test("a schedule that comes back after a month does not make up for the month", async () => {
  const file = automation("job", '{ every = "1h" }');
  const marker = (name) => automation(name, '{ at = "2027-01-01T00:00:00Z" }');
  const { clock, serve, ended, next, define } = await scheduled("2027-01-04T09:00:00Z", file);
  await serve();
  define(marker("a"));
  await ended("a", 1);
  clock.set("2027-02-04T12:20:00Z");
  define(file + marker("b"));
  await ended("b", 1);
  await ended("job", 0);
  expect(await next("job")).toMatch(/^2027-02-04T13:20/);
});

test("a slow run never overlaps itself: one slot waits for it, and the rest are skipped", async () => {
  const me = await scheduled("2027-01-04T09:00:10Z", automation("slow", '{ cron = "* * * * *" }'));
  me.repo.openPr().check("test", "in_progress");
  me.save("tell", routine('wait.ci({ pr = "acme/widgets#1" })', { capabilities: "github.read" }));
  await me.serve();
  const statuses = async () => (await me.runs("slow")).map(({ status }) => status).reverse();
  const expected = ["running", "queued", "skipped", "skipped"];
  for (const minute of [1, 2, 3, 4]) {
    me.clock.set(`2027-01-04T09:0${minute}:00Z`);
    me.clock.skip(1000);
    await eventually(async () => expect(await statuses()).toEqual(expected.slice(0, minute)));
  }
  expect((await me.runs("slow"))[0].reason).toBe("an earlier slot is still waiting for its turn");
});

test("a slot for OWNER/* outlasts an outage of GitHub, and holds up no other", async () => {
  const on = '{ at = "2027-01-04T09:00:00Z" }';
  const me = await scheduled(
    "2027-01-04T09:00:00Z",
    automation("all", on, 'repo = "acme/*"') + automation("plain", on),
  );
  me.sim.repo("acme/gadgets");
  const endOutage = me.sim.fault({ respond: { status: 503 }, times: Infinity });
  const service = await me.serve();
  await me.ended("plain", 1);
  await me.clock.hurry(() => expect(service.output.stdout).toContain("firing all failed"));
  await me.ended("all", 0);
  endOutage();
  const runs = await me.ended("all", 2);
  expect(runs.map(({ repo, status }) => `${repo} ${status}`).sort()).toEqual(["acme/gadgets ok", "acme/widgets ok"]);
});

test("one OWNER/* that cannot be listed holds up none of its automation's other repositories, and loses no slot", async () => {
  const me = await scheduled(
    "2027-01-04T08:59:00Z",
    automation("both", '{ cron = "0 * * * *", timezone = "UTC" }', 'repo = ["rival/*", "acme/*"]'),
  );
  me.sim.repo("rival/gadgets");
  const mend = me.sim.fault({ when: { body: '"rival"' }, respond: { status: 403 }, times: Infinity });
  await me.serve();
  me.clock.set("2027-01-04T09:00:00Z");
  await me.ended("both", 1);
  me.clock.set("2027-01-04T10:00:00Z");
  await me.ended("both", 2);
  mend();
  expect((await me.ended("both", 3)).map(({ repo, missed }) => [repo, missed])).toEqual([
    ["acme/widgets", undefined],
    ["acme/widgets", undefined],
    ["rival/gadgets", 1],
  ]);
});

test("a slot does not wait for the retries of an owner that answers 502", async () => {
  const me = await scheduled(
    "2027-01-04T08:59:00Z",
    automation("both", '{ cron = "0 * * * *", timezone = "UTC" }', 'repo = ["rival/*", "acme/*"]'),
  );
  me.sim.fault({ when: { body: '"rival"' }, respond: { status: 502 }, times: Infinity });
  await me.serve();
  me.clock.set("2027-01-04T09:00:00Z");
  const [{ repo, queued_at }] = await me.ended("both", 1);
  const lastTry = await me.clock.hurry(() => me.sim.sent({ body: '"rival"' })[3].at);
  expect([repo, Date.parse(queued_at) < lastTry]).toEqual(["acme/widgets", true]);
});
