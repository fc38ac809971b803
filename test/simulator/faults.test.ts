import { expect, onTestFinished, test } from "vitest";
import { setup } from "./setup.ts";

test("a fault answers matching requests a number of times", async () => {
  const { sim, rest } = setup();
  sim.fault({ when: { path: "/pulls/1" }, times: 2, respond: { status: 503 } });
  for (const path of ["/pulls/1", "/pulls", "/pulls/1", "/pulls/1"]) await rest("GET", path);
  expect(sim.requests.map(({ status }) => status)).toEqual([503, 200, 503, 200]);
});

test("an outage ends by the clock", async () => {
  const { sim, rest, sleep } = setup();
  sim.fault({ forMs: 300_000, respond: { status: 503 } });
  expect((await rest("GET", "")).status).toBe(503);
  await sleep(300_000);
  expect((await rest("GET", "")).status).toBe(200);
});

test("a merge can happen though its answer is lost", async () => {
  const { sim, pr, rest } = setup();
  sim.fault({ when: { method: "PUT" }, respond: "drop", after: true });
  await expect(rest("PUT", "/pulls/1/merge")).rejects.toThrow("socket hang up");
  expect(pr.state).toBe("merged");
});

test("a push can slip in just before a merge", async () => {
  const { sim, pr, rest } = setup();
  sim.before({ path: "/merge" }, () => pr.push());
  expect((await rest("PUT", "/pulls/1/merge", { body: { sha: pr.sha } })).status).toBe(409);
});

test("a scheduled change carries its own time, not that of the next request", async () => {
  const { sim, pr, get } = setup();
  sim.at(20_000, () => pr.check("test", "failure"));
  sim.latencyMs = 60_000;
  expect((await get(`/commits/${pr.sha}/check-runs`)).check_runs[0].completed_at).toBe("2027-01-02T10:00:20Z");
});

test("over HTTP it answers, and drops connections on demand", async () => {
  const { sim } = setup();
  const url = await sim.listen();
  onTestFinished(() => sim.close());
  const headers = { authorization: "bearer t" };
  const body = JSON.stringify({ query: "{ viewer { login } }" });
  const response = await fetch(`${url}/api/graphql`, { method: "POST", headers, body });
  expect(await response.json()).toEqual({ data: { viewer: { login: "maintainer" } } });
  sim.fault({ respond: "drop" });
  await expect(fetch(`${url}/user`, { headers })).rejects.toThrow();
});
