import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { WriteLimitReached, WritePacer } from "../../engine/github/pacer.ts";
import { RateWindow } from "../../runtime/base/rate.ts";

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];

/** A pacer on a clock that stands still between calls of `pass`. `sent` lists the writes that have had their turn. */
const paced = (perMinute = 60) => {
  let [elapsed, offset] = [0, 0];
  const sleepers = new Set();
  const clock = {
    now: () => 1e12 + elapsed + offset,
    sleep: (ms, signal) =>
      new Promise((wake) => {
        const sleeper = { at: elapsed + ms, wake };
        sleepers.add(sleeper);
        signal.addEventListener("abort", () => sleepers.delete(sleeper));
      }),
  };
  const pacer = new WritePacer(perMinute, clock);
  const sent = [];
  const write = (tenant, priority = "normal", { lane, ...more } = {}) =>
    pacer
      .takeTurn({
        method: "POST",
        spender: { tenant, priority, lane },
        signal: new AbortController().signal,
        ...more,
      })
      .then(() => sent.push({ name: `${tenant} ${priority}`, at: elapsed }));
  const pass = async (ms) => {
    for (const end = elapsed + ms; ; ) {
      await setImmediate();
      const [next] = [...sleepers].sort((a, b) => a.at - b.at);
      elapsed = Math.min(next?.at ?? end, end);
      if (!next || next.at > end) return;
      sleepers.delete(next);
      next.wake();
    }
  };
  const flood = (count, ...how) => Array.from({ length: count }, () => write(...how));
  const setBack = (ms) => (offset -= ms);
  return { pacer, write, flood, pass, sent, sleepers, setBack, names: () => sent.map(({ name }) => name) };
};

const mostWithin = (sent, ms) =>
  Math.max(...sent.map(({ at }) => sent.filter((other) => other.at >= at && other.at < at + ms).length));

test("a merge does not wait behind 300 comments, its own repository's or another's", async () => {
  const { flood, write, pass, names } = paced();
  flood(300, "busy");
  await pass(0);
  write("other", "merge");
  write("busy", "merge");
  await pass(0);
  expect(names().slice(5)).toEqual(["other merge", "busy merge"]);
});

test("repositories take turns, and each sends its gates' checks first", async () => {
  const { flood, write, pass, names } = paced();
  flood(20, "a");
  flood(2, "b");
  write("b", "gate");
  write("c");
  await pass(7000);
  expect(names().slice(5)).toEqual(["b gate", "c normal", "a normal", "b normal", "a normal", "b normal", "a normal"]);
});

test("a gate that a landing waits for goes at once", async () => {
  const { pacer, flood, write, pass, sent } = paced();
  flood(50, "a", "gate");
  const awaited = write("a", "gate", { lane: "policy a#7" });
  await pass(0);
  pacer.promote("policy a#7");
  expect(await awaited).toBe(6);
  expect(sent.at(-1).at).toBe(0);
});

test("no write is dropped, and together they keep under GitHub's limits for a minute and an hour", async () => {
  const { flood, pass, sent, sleepers } = paced();
  flood(400, "a");
  flood(300, "b", "gate");
  flood(100, "c", "merge");
  await pass(3 * HOUR_MS);
  expect(sent).toHaveLength(800);
  expect(mostWithin(sent, MINUTE_MS)).toBeLessThanOrEqual(70);
  expect(mostWithin(sent, HOUR_MS)).toBeLessThanOrEqual(480);
  expect(sleepers.size).toBe(0);
});

test("comments leave some of the hour's creations to other repositories, and a fifth to gates", async () => {
  const { flood, write, pass, sent, names } = paced();
  flood(500, "a");
  await pass(10 * MINUTE_MS);
  expect(sent).toHaveLength(307);
  flood(500, "b");
  flood(500, "c");
  await pass(10 * MINUTE_MS);
  expect(sent.length).toBeGreaterThan(360);
  expect(sent.length).toBeLessThanOrEqual(384);
  flood(30, "a", "gate");
  write("a", "normal", { method: "PATCH" });
  await pass(MINUTE_MS);
  expect(names().slice(-31).sort()).toEqual([...Array(30).fill("a gate"), "a normal"]);
});

test("a write that is cancelled or out of patience gives up its place", async () => {
  const { pacer, flood, write, pass } = paced();
  flood(20, "a");
  const cancel = new AbortController();
  const cancelled = write("a", "normal", { signal: cancel.signal }).catch((error) => error);
  const impatient = write("a", "normal", { patienceMs: 3500 }).catch((error) => error);
  cancel.abort("stop");
  await pass(4000);
  expect(await cancelled).toBe("stop");
  expect(await impatient).toBeInstanceOf(WriteLimitReached);
  expect(pacer.waiting).toBe(11);
});

test("writes go on at their pace when the clock is set back", async () => {
  const { flood, pass, sent, setBack } = paced();
  flood(100, "a");
  await pass(10_000);
  setBack(24 * HOUR_MS);
  await pass(10_000);
  expect(sent).toHaveLength(24);
});

test("so does a window of requests", () => {
  const window = new RateWindow(1, 1000);
  window.add(HOUR_MS);
  expect([window.waitMs(0), window.waitMs(400), window.waitMs(1000)]).toEqual([1000, 600, 0]);
});
