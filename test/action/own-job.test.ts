import { describe, expect, test } from "vitest";
import { ownJobFinder } from "../../action/own-job.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { endpointsAt } from "../../runtime/github/api/endpoints.ts";
import { session } from "../support/session.ts";
import { LAND, ownJob, pullRequest, runner, sampleProject } from "./runner.ts";

describe("its own job", () => {
  test("land in a named matrix job does not wait for itself, though GitHub calls the PR unstable", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    const { code, summary } = await step(pullRequest(pr), LAND, { job: ownJob(pr, "Land it (ubuntu, 24)") });
    expect(code).toBe(0);
    expect(sim.writes).toMatchObject([{ method: "PUT", json: { sha: pr.sha } }]);
    expect(sim.sent({ path: /\/actions\// })).toEqual([]);
    expect(summary).toMatch(/not counted.*Land it \(ubuntu, 24\)/);
  });

  test("nor for other runs of the job, running, queued or failed, and it lists them", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    ownJob(pr, "land", { event: "pull_request_review" }).finish("failure");
    ownJob(pr, "land", { event: "push" });
    const job = ownJob(pr);
    pr.workflowRun({ workflow: "Land", event: "pull_request_target" }).hold("queued");
    const { summary } = await step(pullRequest(pr), LAND, { job });
    expect(sim.merges).toHaveLength(1);
    expect(summary.match(/not counted/g)).toHaveLength(3);
  });

  test("a re-run is not failed by its own first attempt", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    await step(pullRequest(pr), LAND, { job: ownJob(pr).finish("failure").rerun().start() });
    expect(sim.merges).toHaveLength(1);
  });

  test("a run that is not on the PR is not failed by an earlier one that is", async () => {
    const { step, greenPr, sim, repo } = await runner();
    const pr = greenPr();
    ownJob(pr, "Land it").finish("failure");
    const job = repo
      .branch("main")
      .checks.workflowRun({ workflow: "Land", event: "status" })
      .job("Land it", "in_progress");
    await step({ name: "status", payload: { sha: pr.sha } }, LAND, { job });
    expect(sim.merges).toHaveLength(1);
  });

  test.each([
    ["another job of its workflow", (_pr, job) => job.suite.workflowRun.job("lint", "failure")],
    ["a job of the same name in another workflow", (pr) => pr.check("land", "failure")],
    [
      "a job of the same name in another file of the same name",
      (pr) => ownJob(pr, "land", { path: ".github/workflows/other.yml" }).finish("failure"),
    ],
    ["a commit status of the same name", (pr) => pr.status("land", "failure")],
    ["another job of the same name in its own run", (_pr, job) => job.suite.workflowRun.job("land", "failure")],
  ])("a failure of %s counts", async (_what, fail) => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    const job = ownJob(pr);
    fail(pr, job);
    const { code, outputs, commands } = await step(pullRequest(pr), LAND, { job });
    expect([code, outputs.status, sim.writes]).toEqual([0, "waiting", []]);
    expect(commands).toMatchObject([{ name: "warning", message: expect.stringMatching(/^1 failing: l(int|and)\n/) }]);
  });

  test("in a re-run, it is not taken for a later attempt of another job with its name", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    const first = ownJob(pr).finish("failure");
    const twin = first.rerun().finish("failure");
    const job = first.suite.workflowRun.job("land", "in_progress");
    // The simulator lists one job of each name.
    const jobs = [twin, job].map(({ id, name }) => ({ id, name, status: id === job.id ? "in_progress" : "completed" }));
    sim.fault({ when: { path: "/attempts/2/jobs" }, times: 20, respond: { status: 200, body: { jobs } } });
    expect((await step(pullRequest(pr), LAND, { job })).log).toContain("1 failing: land");
    expect(sim.writes).toEqual([]);
  });

  test("when it is a required check, land says at once why that can never merge", async () => {
    const { step, repo, sim } = await runner();
    const pr = repo.protect("main", { checks: ["land", "test"] }).openPr();
    pr.check("test", "in_progress");
    const { log, commands } = await step(pullRequest(pr), LAND, { job: ownJob(pr) });
    expect(log).toContain("This job, land, is a required check");
    expect(log).not.toContain("waiting for CI");
    expect(commands).toMatchObject([{ name: "warning", message: expect.stringContaining("can never merge") }]);
    expect(sim.writes).toEqual([]);
  });

  test.each(["ship-check", "pr-next"])("%s can be a required check", async (routine) => {
    const { step, greenPr, repo, workspace } = await runner();
    sampleProject("passing", workspace);
    repo.protect("main", { checks: ["gate"] });
    const pr = greenPr();
    const { code, commands, summary, stdout } = await step(
      pullRequest(pr),
      { routine, "ok-exit-codes": "0" },
      { job: ownJob(pr, "gate") },
    );
    expect([code, commands]).toEqual([0, []]);
    expect(summary + stdout).not.toMatch(/never merge|blocked/);
  });
});

describe("on Enterprise Server, which gives no check run ID", () => {
  const onServer = (url) => ({ GITHUB_API_URL: `${url}/api/v3`, GITHUB_GRAPHQL_URL: `${url}/api/graphql` });

  test("it is the job that this runner is busy with", async () => {
    const { step, greenPr, sim, url } = await runner();
    const pr = greenPr();
    await step(pullRequest(pr), { ...LAND, "check-run-id": "" }, { job: ownJob(pr, "Land it"), env: onServer(url) });
    expect(sim.merges).toHaveLength(1);
    expect(sim.requests.filter(({ path }) => !path.startsWith("/api/"))).toEqual([]);
  });

  test("a job that is named as its key, on another runner, is still waited for", async () => {
    const { step, greenPr, url } = await runner();
    const pr = greenPr();
    const job = ownJob(pr, "Land it");
    job.suite.workflowRun.job("job-key", "in_progress");
    const { outputs, summary } = await step(
      pullRequest(pr),
      { routine: "pr-next", "check-run-id": "" },
      { job, env: onServer(url) },
    );
    expect(outputs.text).toContain("1 of 2 checks pending");
    expect(summary).toMatch(/not counted<\/td><td><a [^>]*>Land it/);
  });

  test("of two jobs that it cannot tell apart, it takes neither for itself", async () => {
    const { step, greenPr } = await runner();
    const pr = greenPr();
    const run = pr.workflowRun({ workflow: "Land" });
    const [job] = ["one", "two"].map((name) => run.job(name, "in_progress", { runnerName: "shared" }));
    const { outputs } = await step(pullRequest(pr), { routine: "pr-next", "check-run-id": "" }, { job });
    expect(outputs.text).toContain("2 of 3 checks pending");
  });
});

describe("land, beside other jobs of its workflow", () => {
  const beside = () => {
    const { sim, repo, clock, joue } = session();
    const pr = repo.openPr();
    const job = ownJob(pr);
    const run = job.suite.workflowRun;
    const { signal } = new AbortController();
    const credentials = { token: async () => "token", rejected: async () => {} };
    const github = new GitHub({
      endpoints: endpointsAt("http://127.0.0.1"),
      credentials,
      transport: sim.transport,
      clock,
      signal,
      note() {},
    });
    const self = {
      repo: repo.fullName,
      checkRunId: job.id,
      runId: run.id,
      runAttempt: 1,
      workflow: "Land",
      key: "land",
    };
    const event = { kind: "github", name: "pull_request", repo: repo.fullName, pr: pr.number };
    const startedAt = clock.now();
    return {
      sim,
      pr,
      run,
      land: () => joue("land", "--yes", { event, ownCheck: ownJobFinder(async () => github, self, false) }),
      secondsToMerge: () => (sim.writes[0].at - startedAt) / 1000,
    };
  };

  test("wants two green reads 15 s apart", async () => {
    const { run, land, secondsToMerge } = beside();
    run.job("build", "success");
    expect((await land()).json.result).toBe("merged");
    expect(secondsToMerge()).toBe(15);
  });

  test("does not pause when it has the workflow to itself", async () => {
    const { pr, land, secondsToMerge } = beside();
    pr.check("test");
    await land();
    expect(secondsToMerge()).toBe(0);
  });

  test("does not merge when a job starts in between and fails", async () => {
    const { sim, run, land } = beside();
    run.job("build", "success");
    sim.at(5000, () => {
      const later = run.job("e2e", "in_progress");
      sim.at(60_000, () => later.finish("failure"));
    });
    expect(await land()).toMatchObject({ code: 20, json: { result: "ci_failed" } });
    expect(sim.writes).toEqual([]);
  });

  test("starts over when a job comes and goes in between", async () => {
    const { sim, run, land, secondsToMerge } = beside();
    run.job("build", "success");
    sim.at(5000, () => run.job("e2e", "success"));
    await land();
    expect(secondsToMerge()).toBe(30);
  });

  test("waits for another job with its own name, then merges", async () => {
    const { sim, run, land, secondsToMerge } = beside();
    const twin = run.job("land", "in_progress");
    sim.at(120_000, () => twin.finish());
    await land();
    expect(secondsToMerge()).toBeGreaterThanOrEqual(135);
  });
});
