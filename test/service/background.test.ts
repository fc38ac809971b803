import { getEventListeners } from "node:events";
import { beforeEach, expect, test, vi } from "vitest";
import { persist, repeat } from "../../engine/background/chore.ts";
import { systemClock } from "../../runtime/base/clock.ts";

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

const background = () => {
  const life = new AbortController();
  return { clock: systemClock, signal: life.signal, log: { error: vi.fn() }, stop: () => life.abort() };
};

test("repeated work piles up no listeners, and leaves no timer when the engine stops", async () => {
  const [engine, tick] = [background(), vi.fn()];
  repeat(engine, 1000, tick);
  await vi.advanceTimersByTimeAsync(3000);
  expect(tick).toHaveBeenCalledTimes(4);
  expect(getEventListeners(engine.signal, "abort")).toHaveLength(1);
  engine.stop();
  expect(vi.getTimerCount()).toBe(0);
  await vi.advanceTimersByTimeAsync(3000);
  expect(tick).toHaveBeenCalledTimes(4);
});

test("work that keeps failing is logged once, and given up as soon as the engine stops", async () => {
  const [engine, work] = [background(), vi.fn().mockRejectedValue(new Error("the disk is full"))];
  const persisting = persist(engine, "storing", work);
  await vi.advanceTimersByTimeAsync(2000);
  engine.stop();
  await persisting;
  expect(work).toHaveBeenCalledTimes(3);
  expect(engine.log.error.mock.calls).toEqual([[expect.anything(), "storing failed: the disk is full"]]);
});
