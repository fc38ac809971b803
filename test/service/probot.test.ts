import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { openProbot } from "../../service/github/probot.ts";

test("Probot's throttle is off, so it leaves no timers running", async () => {
  const timers = vi.spyOn(globalThis, "setInterval");
  onTestFinished(() => timers.mockRestore());
  await openProbot({ webhookSecret: "secret" }, pino({ level: "silent" }));
  expect(timers).not.toHaveBeenCalled();
});
