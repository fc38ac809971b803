import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { sharedWatchdog } from "../../runtime/luau/shared-watchdog.ts";
import { errorOf, run } from "./harness.ts";

const TIME = { timeMs: 250, interrupts: Number.POSITIVE_INFINITY };
const INTERRUPTS = { interrupts: 20_000 };
const MEMORY = { memoryBytes: 16 * 2 ** 20 };

const WRAPPERS = [
  "BODY",
  "pcall(function() BODY end)",
  "xpcall(function() BODY end, function() end)",
  "xpcall(error, function() BODY end)",
  "coroutine.resume(coroutine.create(function() BODY end))",
];

// The first run also compiles the VM, and could use its time up before it reaches the line.
beforeAll(() => run("return 1"));

describe.each([
  ["while true do end", TIME, "time limit"],
  ["while true do print() end", TIME, "time limit"],
  ["table.move({}, 1, 2 ^ 31 - 2, 2)", TIME, "time limit"],
  ["while true do end", INTERRUPTS, "interrupt limit"],
  ["while true do print() joue.now() joue.call() end", INTERRUPTS, "interrupt limit"],
  ["string.find(string.rep('a', 40), string.rep('a*', 40) .. 'b')", INTERRUPTS, "interrupt limit"],
  ["local t = {} while true do t[#t + 1] = { #t } end", MEMORY, "memory limit"],
])("%s", (body, limits, name) => {
  test.each(WRAPPERS)(`hits the ${name} in %s`, async (wrapper) => {
    const error = await errorOf(run(`\n${wrapper.replace("BODY", body)}`, { limits }));
    expect(error).toMatchObject({ code: "failed", message: expect.stringContaining(`t.luau:3: ${name} exceeded`) });
  });
});

test("a plain search that never reaches an interrupt hits the time limit", async () => {
  const body = "string.find(string.rep('a', 4e6), string.rep('a', 2e6) .. 'b', 1, true)";
  expect((await errorOf(run(body, { limits: TIME }))).message).toMatch(/^t\.luau:2: time limit/);
});

test("a catastrophic pattern can be paused until it hits the time limit", async () => {
  const body = "string.find(string.rep('a', 40), string.rep('a*', 40) .. 'b')";
  expect((await errorOf(run(body, { limits: TIME }))).message).toMatch(/^t\.luau:2: time limit/);
});

test("the line is right far into a long function", async () => {
  const body = `${"print()\n\n".repeat(400)}while true do end`;
  expect((await errorOf(run(body, { limits: { interrupts: 100_000 } }))).message).toMatch(/^t\.luau:802: /);
});

test.each([
  ["string.rep('x', 2 ^ 29)", /memory limit exceeded: needs more than 256 MiB/],
  ["string.rep('xxxx', 2 ^ 30)", /memory limit/],
  ["table.create(2 ^ 30)", /memory limit/],
  ["local function f() return 1 + f() end f()", /^t\.luau:2: stack overflow \(the limit on call depth/],
  ["local function f() string.gsub('a', 'a', f) end f()", /^t\.luau:2: C stack overflow \(the limit on call depth/],
])("%s names its limit", async (body, message) => {
  expect((await errorOf(run(body))).message).toMatch(message);
});

test("garbage is collected before the memory limit", async () => {
  const body = "for i = 1, 2000 do local _ = string.rep('x', 1e5) .. i end return true";
  expect(await run(body, { limits: MEMORY })).toEqual([true]);
});

test("a primitive refills the interrupts", async () => {
  const body = "for _ = 1, 10 do for _ = 1, 15000 do end host.deep.ask() end return true";
  expect(await run(body, { limits: INTERRUPTS })).toEqual([true]);
});

test("time spent waiting for the host is not charged", async () => {
  const call = () => sleep(600, []);
  expect(await run("joue.call() return true", { call, limits: { timeMs: 500 } })).toEqual([true]);
});

describe("aborting rejects the run with the signal's reason", () => {
  const reason = new Error("stop");
  const limits = { timeMs: Number.POSITIVE_INFINITY, interrupts: Number.POSITIVE_INFINITY };

  test.each([
    ["while it spins", "while true do end", undefined],
    ["while it loops over primitives that answer at once", "while true do host.deep.ask() end", undefined],
    ["while it waits", "pcall(host.echo)", () => new Promise(() => {})],
  ])("%s", async (_when, body, call) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(reason), 50);
    expect(await errorOf(run(body, { call, limits, signal: controller.signal }))).toBe(reason);
  });

  test("before it starts", async () => {
    expect(await errorOf(run("", { signal: AbortSignal.abort(reason) }))).toBe(reason);
  });
});

test("of the runs that share a watchdog, only those that are stuck or wrong fail", async () => {
  const options = { limits: { ...TIME, timeMs: 500 }, watchdog: sharedWatchdog };
  const bodies = [
    "return host.echo(1)",
    "table.move({}, 1, 2 ^ 31 - 2, 2)",
    "return host.echo(2)",
    "error('wrong')",
    "while true do end",
    "return 3",
  ];
  expect(await Promise.all(bodies.map((body) => run(body, options).catch(({ message }) => message)))).toEqual([
    [1],
    expect.stringContaining("t.luau:2: time limit exceeded"),
    [2],
    expect.stringContaining("wrong"),
    expect.stringContaining("t.luau:2: time limit exceeded"),
    [3],
  ]);
});
