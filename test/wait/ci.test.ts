import { describe, expect, test } from "vitest";
import { SNAPSHOT, withGreenPr, withPr } from "../land/setup.ts";

const eventsOf = ({ text }) => text.split("\n").map((line) => JSON.parse(line));

const withRunningJob = (options) => {
  const given = withPr(options);
  const run = given.pr.workflowRun();
  return { ...given, run, job: run.job("test", "in_progress") };
};

describe("wait ci", () => {
  test("ends at the first failure, with the step and its log", async () => {
    const { run, job, jouet, at } = withRunningJob();
    run.job("slow", "in_progress");
    at(60, () => job.finish("failure", { log: "one\ntwo\nthree" }));
    const ended = await jouet("wait ci", 1, "--log-lines", 1);
    expect(ended).toMatchObject({ code: 1, json: { result: "failure", counts: { fail: 1, pending: 1 } } });
    expect(ended.json.checks[0]).toMatchObject({ name: "test", job_id: job.id, log_truncated: true });
    expect(ended.text).toMatch(/^FAIL acme\/widgets#1 @ \w{7} {2}0 pass, 1 fail.*\nFAIL test {2}step "Run test"/);
  });

  test("--all goes on after a failure, and --no-logs fetches none", async () => {
    const { run, job, sim, jouet, at } = withRunningJob();
    run.job("lint", "failure");
    at(120, () => job.finish());
    expect((await jouet("wait ci", 1, "--all", "--no-logs")).json.counts).toMatchObject({ pass: 1, fail: 1 });
    expect(sim.sent({ path: /actions\/jobs/ })).toEqual([]);
  });

  test.each([[["--required"]], [["--check", "u*"]], [["--ignore", "t?st"]]])("%j picks checks", async (flags) => {
    const { pr, repo, jouet } = withRunningJob();
    repo.protect("main", { checks: ["unit"] });
    pr.check("unit");
    const ended = await jouet("wait ci", 1, ...flags);
    expect(ended).toMatchObject({ code: 0, json: { elapsed_s: 0, checks: [{ name: "unit", required: true }] } });
  });

  test("follows a new head, unless --sha names one", async () => {
    const { pr, job, jouet, at } = withRunningJob();
    const first = pr.sha;
    at(30, () => pr.push());
    at(60, () => pr.check("test"));
    expect((await jouet("wait ci", 1)).json).toMatchObject({ result: "success", head_sha: pr.sha, head_changed: true });
    at(30, () => job.finish("failure"));
    expect((await jouet("wait ci", 1, "--sha", first)).json).toMatchObject({ result: "failure", head_sha: first });
  });

  test("gives up on checks that never show up, naming a required one", async () => {
    const { pr, repo, jouet } = withPr();
    const none = await jouet("wait ci", 1, "--appear-timeout", "1m");
    expect(none).toMatchObject({ code: 1, json: { result: "no_checks", message: "No checks showed up within 1m" } });
    repo.protect("main", { checks: ["e2e"] });
    pr.check("test");
    expect((await jouet("wait ci", 1)).json).toMatchObject({ result: "no_checks", missing: ["e2e"] });
  });

  test("believes a conflict only when it lasts", async () => {
    const { pr, jouet, at } = withRunningJob();
    pr.conflicting = true;
    at(5, () => Object.assign(pr, { conflicting: false }));
    at(100, () => Object.assign(pr, { conflicting: true }));
    const ended = await jouet("wait ci", 1);
    expect(ended).toMatchObject({ code: 4, json: { result: "conflict" } });
    expect(ended.json.elapsed_s).toBeGreaterThanOrEqual(110);
  });

  test("times out with 124, naming what is pending, and --timeout 0 looks once", async () => {
    const { sim, jouet } = withRunningJob();
    expect((await jouet("wait ci", 1, "--timeout", "0")).code).toBe(124);
    expect(sim.requests).toHaveLength(1);
    const ended = await jouet("wait ci", 1, "--timeout", "95s");
    expect(ended).toMatchObject({ code: 124, json: { elapsed_s: 95 }, text: expect.stringContaining("pending: test") });
  });

  test("still ends when the PR is merged and its branch deleted meanwhile", async () => {
    const { pr, repo, job, jouet, at } = withRunningJob();
    repo.settings.deleteBranchOnMerge = true;
    at(30, () => pr.merge());
    at(60, () => job.finish());
    expect((await jouet("wait ci", 1)).json).toMatchObject({ result: "success", counts: { pass: 1, pending: 0 } });
  });

  test("notices an end that GraphQL shows later than REST", async () => {
    const { sim, job, jouet, at } = withRunningJob();
    let stale: string | undefined;
    let staleUntil = Infinity;
    const transport = async (request, signal) => {
      const response = await sim.transport(request, signal);
      if (!request.body?.includes(SNAPSHOT.body)) return response;
      stale ??= response.body;
      return sim.clock.now() < staleUntil ? { ...response, body: stale } : response;
    };
    at(600, () => job.finish());
    staleUntil = sim.clock.now() + 615_000;
    expect((await jouet("wait ci", 1, { transport })).json.elapsed_s).toBeLessThan(660);
  });

  test.each([
    ["--interval", "0"],
    ["--sha", "main"],
    ["--no-logs", "--log-lines=3"],
    ["--timeout", "5"],
  ])("refuses %s %s before any request", async (...words) => {
    const { sim, jouet } = withGreenPr();
    expect((await jouet("wait ci", 1, ...words)).code).toBe(2);
    expect(sim.requests).toEqual([]);
  });

  test("tells each change once, and nothing with --quiet", async () => {
    const { run, job, jouet, at } = withRunningJob();
    run.job("slow", "in_progress");
    at(60, () => job.finish());
    expect((await jouet("wait ci", 1, "--timeout", "5m")).notes).toEqual([
      "0 pass, 0 fail, 0 skipped, 2 pending",
      "1 pass, 0 fail, 0 skipped, 1 pending",
    ]);
    expect((await jouet("wait ci", 1, "--timeout", "1m", "--quiet")).notes).toEqual([]);
  });

  test("--jsonl tells every event, and the result last", async () => {
    const { pr, repo, sim, jouet, at } = withRunningJob({ files: ["a.txt"] });
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(sim.clock.now() / 1000 + 200) };
    at(30, () => repo.commit({ files: ["a.txt", "b.txt"] }));
    at(60, () => pr.push());
    at(90, () => pr.check("test", "in_progress"));
    at(120, () => sim.fault({ respond: { status: 403, headers } }));
    at(300, () => pr.check("test"));
    const events = eventsOf(await jouet("wait ci", 1, "--jsonl"));
    expect(events.filter(({ event }) => event !== "state")).toMatchObject([
      { event: "check_registered", name: "test" },
      { event: "base_touched", files: ["a.txt"] },
      { event: "head_changed", to: pr.sha },
      { event: "check_registered" },
      { event: "rate_limited" },
      { event: "check_completed", state: "pass" },
      { event: "result", result: "success" },
    ]);
    expect(events[1]).toEqual({ event: "state", elapsed_s: 0, state: "0 pass, 0 fail, 0 skipped, 1 pending" });
  });
});

test.each([
  ["wait ci", ({ jouet }) => jouet("wait ci", 1)],
  ["land --wait", ({ land }) => land("--wait")],
])("%s sits through half an hour and ten changes on 45 requests, and ends within 15 s", async (_, wait) => {
  const given = withPr();
  const run = given.pr.workflowRun();
  for (let nth = 1; nth <= 10; nth++) {
    const job = run.job(`shard ${nth}`, "in_progress");
    given.at(nth * 179 - 3, () => job.finish());
  }
  expect((await wait(given)).code).toBe(0);
  const counted = given.sim.requests.filter((request) => request.counted);
  expect(counted.length).toBeLessThanOrEqual(45);
  expect(given.elapsed() - 1787).toBeLessThanOrEqual(15);
});

describe("wait run", () => {
  test("takes an ID or a URL, and waits for the run and not just its jobs", async () => {
    const { run, job, jouet, at } = withRunningJob();
    run.hold();
    at(30, () => job.finish());
    at(90, () => run.finish());
    const ended = await jouet("wait run", run.id);
    expect(ended).toMatchObject({ code: 0, json: { run_id: run.id, workflow: "CI", counts: { pass: 1 } } });
    expect(ended.json.elapsed_s).toBeGreaterThanOrEqual(90);
    expect((await jouet("wait run", job.url, "--repo", "other/repo")).text).toMatch(
      /^PASS acme\/widgets run \d+ \(CI\)/,
    );
  });

  test("fails on a job past the first page, with its log", async () => {
    const { run, jouet } = withRunningJob();
    for (let nth = 0; nth < 120; nth++) run.job(`shard ${nth}`, nth === 110 ? "failure" : "success", { log: "boom" });
    const ended = await jouet("wait run", run.id);
    expect(ended).toMatchObject({ code: 1, text: expect.stringMatching(/FAIL shard 110.*boom/s) });
  });

  test("fails for a run that never started a job", async () => {
    const { pr, jouet } = withPr();
    expect((await jouet("wait run", pr.workflowRun().finish("startup_failure").id)).code).toBe(1);
  });

  test("outlasts an outage, and an unchanged run costs nothing", async () => {
    const { sim, run, jouet, at } = withRunningJob();
    at(60, () => sim.fault({ forMs: 300_000, respond: { status: 503 } }));
    expect(await jouet("wait run", run.id)).toMatchObject({
      code: 124,
      text: expect.stringContaining("pending: test"),
    });
    expect(sim.requests.filter(({ counted }) => counted)).toHaveLength(2);
  });

  test("says when there is no such run, or the word names none", async () => {
    const { jouet } = withPr();
    expect([(await jouet("wait run", 7)).code, (await jouet("wait run", "latest")).code]).toEqual([3, 2]);
  });
});
