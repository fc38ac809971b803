import { expect, test } from "vitest";
import { setup } from "./setup.ts";

test("an unchanged resource answers 304, which costs no quota", async () => {
  const { sim, pr, rest } = setup();
  const path = `/commits/${pr.sha}/check-runs`;
  const headers = { "if-none-match": (await rest("GET", path)).headers.etag };
  expect((await rest("GET", path, { headers })).headers["x-ratelimit-remaining"]).toBe("4999");
  pr.check("test");
  await rest("GET", path, { headers });
  expect(sim.requests.map(({ status, counted }) => [status, counted])).toEqual([
    [200, true],
    [304, false],
    [200, true],
  ]);
});

test("lists link to their next page on the address that was asked", async () => {
  const { repo, send } = setup();
  repo.openPr();
  const first = await send("GET", "https://ghe.example/api/v3/repos/acme/widgets/pulls?per_page=1");
  const next = /<([^>]+)>; rel="next"/.exec(first.headers.link)[1];
  expect(next).toBe("https://ghe.example/api/v3/repos/acme/widgets/pulls?per_page=1&page=2");
  expect((await send("GET", next)).json.map((pr) => pr.number)).toEqual([1]);
});

test("a re-run hides the old attempt only from the latest filter", async () => {
  const { pr, get } = setup();
  const run = pr.workflowRun();
  run.job("test", "failure").rerun();
  expect((await get(`/commits/${pr.sha}/check-runs`)).check_runs).toMatchObject([
    { status: "queued", started_at: null },
  ]);
  expect((await get(`/commits/${pr.sha}/check-runs?filter=all`)).total_count).toBe(2);
  expect(await get(`/actions/runs/${run.id}`)).toMatchObject({ run_attempt: 2, status: "queued" });
  expect((await get(`/actions/runs/${run.id}/attempts/1/jobs`)).jobs).toMatchObject([{ conclusion: "failure" }]);
});

test("a job's log is stamped within its steps' times", async () => {
  const { pr, rest, get, send } = setup();
  const steps = [
    { name: "Set up", log: "ready" },
    { name: "Test", conclusion: "failure" },
  ];
  pr.check("test", "failure", { id: 42, steps, log: "boom" });
  expect((await get("/actions/jobs/42")).steps[1].started_at).toBe("2027-01-02T10:00:02Z");
  const { status, headers } = await rest("GET", "/actions/jobs/42/logs");
  expect(status).toBe(302);
  expect((await send("GET", headers.location, { token: "" })).body).toBe(
    "2027-01-02T10:00:00.0000000Z ready\n2027-01-02T10:00:02.0000000Z boom\n",
  );
});

test("files are served as JSON, raw, or a listing", async () => {
  const { repo, rest, get } = setup();
  repo.writeFile("docs/a.md", "hello");
  expect(atob((await get("/contents/docs/a.md")).content)).toBe("hello");
  expect(await get("/contents/docs")).toMatchObject([{ type: "file", path: "docs/a.md" }]);
  const headers = { accept: "application/vnd.github.raw+json" };
  expect((await rest("GET", "/contents/docs/a.md", { headers })).body).toBe("hello");
  expect((await rest("GET", "/contents/docs/a.md?ref=feature")).status).toBe(404);
  expect(await get("/compare/main...feature")).toMatchObject({ status: "diverged", ahead_by: 1, behind_by: 1 });
});

test("a fork's pushes are in the fork's activity, and its commits name no PR", async () => {
  const { repo, send, get } = setup();
  const pr = repo.openPr({ fork: "alice/widgets", head: "fix" });
  pr.push({ force: true, by: "bob" });
  expect((await send("GET", "/repos/alice/widgets/activity?ref=refs/heads/fix")).json).toMatchObject([
    { activity_type: "force_push", after: pr.sha, actor: { login: "bob" } },
    { activity_type: "branch_creation", actor: { login: "alice" } },
  ]);
  expect(await get(`/commits/${pr.sha}/pulls`)).toEqual([]);
});

test("tokens can be rejected, narrow or out of quota", async () => {
  const { sim, send, rest, sleep } = setup();
  sim.rejectToken("bad");
  sim.token("app", { kind: "installation", permissions: { contents: "read" }, rateLimit: 2 });
  const token = "app";
  expect((await rest("GET", "", { token: "bad" })).status).toBe(401);
  expect((await send("GET", "/user", { token })).status).toBe(403);
  expect((await rest("PUT", "/pulls/1/merge", { token })).headers["x-accepted-github-permissions"]).toBe(
    "contents=write",
  );
  expect(await rest("GET", "", { token })).toMatchObject({ status: 403, headers: { "x-ratelimit-remaining": "0" } });
  await sleep(3_600_000);
  expect((await rest("GET", "", { token })).status).toBe(200);
});
