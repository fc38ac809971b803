import { expect, test } from "vitest";
import { registryVariables } from "../../fixtures/registries/registries.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { RegistryClient } from "../../runtime/workspace/deps/client/client.ts";
import { server } from "../http/server.ts";

test.each([
  ["cargo", [0, 1000, 2000, 3000]],
  ["npm", [0, 0, 0]],
])("only crates.io is held to one request a second, over retries and commands: %s", async (service, expected) => {
  const clock = simulatedClock(0);
  const times = [];
  const { url } = await server(() => {
    times.push(clock.now());
    return { status: service === "cargo" && times.length === 3 ? 503 : 404 };
  });
  const host = { clock, env: registryVariables(url), signal: new AbortController().signal };
  const [first, second] = [new RegistryClient(host, false), new RegistryClient(host, false)];
  await Promise.all([first.text(service, "a"), first.text(service, "b"), second.text(service, "c")]);
  expect(times).toEqual(expected);
});
