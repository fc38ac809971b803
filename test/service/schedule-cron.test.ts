import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";

afterEach(() => vi.unstubAllEnvs());

const cronOn = (hostZone) => {
  vi.stubEnv("TZ", hostZone);
  vi.resetModules();
  return import("../../engine/automation/trigger-kinds/cron.ts");
};

describe.each(["UTC", "America/New_York", "Europe/London", "Australia/Lord_Howe"])("on a host in %s", (hostZone) => {
  test.each([
    ["30 2 * * *", "03-13T12:00", ["03-14T07:00", "03-15T06:30"]],
    ["30 2,14 * * *", "03-14T00:00", ["03-14T07:00", "03-14T18:30"]],
    ["*/30 * * * *", "03-14T06:00", ["03-14T06:30", "03-14T07:00", "03-14T07:30"]],
    ["30 1 * * *", "11-06T12:00", ["11-07T05:30", "11-08T06:30"]],
    ["30 1 * * *", "11-07T06:10", ["11-08T06:30"]],
    ["30 1,13 * * *", "11-07T00:00", ["11-07T05:30", "11-07T18:30"]],
    ["*/30 * * * *", "11-07T05:00", ["11-07T05:30", "11-07T06:00", "11-07T06:30", "11-07T07:00", "11-07T07:30"]],
    // London's own missing hour is an ordinary one in New York.
    ["30 1 * * *", "03-27T12:00", ["03-28T05:30", "03-29T05:30"]],
  ])("`%s` in New York after %s UTC", async (cron, from, expected) => {
    const { nextCronSlot } = await cronOn(hostZone);
    let slot = Date.parse(`2027-${from}Z`);
    const slots = expected.map(() => {
      slot = nextCronSlot({ cron, timezone: "America/New_York" }, slot);
      return new Date(slot).toISOString().slice(5, 16);
    });
    expect(slots).toEqual(expected);
  });
});

test("a pattern with no zone goes by the machine's", async () => {
  const { nextCronSlot } = await cronOn("Asia/Kolkata");
  expect(nextCronSlot({ cron: "0 9 * * *" }, Date.parse("2027-01-04T00:00Z"))).toBe(Date.parse("2027-01-04T03:30Z"));
});

test("ten years of downtime are counted", async () => {
  const { cronSlotsPassed } = await cronOn("UTC");
  const [first, now] = [Date.parse("2027-01-01T00:00Z"), Date.parse("2037-01-01T00:00Z")];
  expect(cronSlotsPassed({ cron: "* * * * *", timezone: "Europe/Paris" }, first, now)).toEqual({
    count: (now - first) / 60_000 + 1,
    last: now,
  });
});

test("the slots that are counted as missed are those that would have fired, each later than the last", async () => {
  const { cronSlotsPassed, nextCronSlot } = await cronOn("America/New_York");
  const schedules = fc.record({
    cron: fc
      .tuple(
        fc.constantFrom("0", "15,45", "*/20", "10-12"),
        fc.constantFrom("*", "0", "1", "2", "1-3", "*/2", "23"),
        fc.constantFrom("* * *", "* * 0", "* * 1-5", "*/2 * *", "L * 6"),
      )
      .map((fields) => fields.join(" ")),
    timezone: fc.constantFrom(undefined, "Europe/London", "Australia/Lord_Howe", "America/Santiago", "America/Havana"),
  });
  const changes = fc.constantFrom("03-13", "03-27", "04-02", "09-04", "10-02", "10-30", "11-06");
  const minutes = fc.integer({ min: 0, max: 3000 });
  const property = fc.property(schedules, changes, minutes, minutes, (schedule, day, start, length) => {
    const first = nextCronSlot(schedule, Date.parse(`2027-${day}T00:00Z`) + start * 60_000);
    const now = first + length * 60_000;
    const slots = [];
    for (let slot = first; slot <= now; slot = nextCronSlot(schedule, slot)) {
      expect(slot).toBeGreaterThan(slots.at(-1) ?? 0);
      slots.push(slot);
    }
    expect(cronSlotsPassed(schedule, first, now)).toEqual({ count: slots.length, last: slots.at(-1) });
  });
  fc.assert(property, { seed: 43, numRuns: 600 });
});
