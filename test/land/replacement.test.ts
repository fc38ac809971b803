import { describe, expect, test } from "vitest";
import { expectMerged, expectStuck, withGreenPr, withPr } from "./setup.ts";

/** A PR with one passed check of another workflow. `ci` starts a run with these jobs. */
const withRuns = () => {
  const given = withGreenPr();
  const ci = (jobs, options) => {
    const run = given.pr.workflowRun({ workflow: "CI", ...options });
    return { run, ...Object.fromEntries(Object.entries(jobs).map(([name, state]) => [name, run.job(name, state)])) };
  };
  const expectHeld = async (action, reason) => {
    expectStuck(await given.jouet("pr land", 1, "--yes"), action, { reason });
    expect(given.sim.writes).toEqual([]);
  };
  const expectLands = async (...words) => expectMerged(await given.land(...words), given.sim, given.pr);
  return { ...given, ci, expectHeld, expectLands };
};

describe("a skip", () => {
  test.each(["failure", "cancelled", "timed_out"])("in a later run clears no %s", async (state) => {
    const { ci, pass, jouet, expectHeld, expectLands } = withRuns();
    ci({ test: state });
    await pass(600);
    ci({ test: "skipped", triage: "success" });
    await expectHeld("checks_failing", /A later run skipped test.*--ignore test$/);
    expect((await jouet("wait ci", 1)).text).toContain("a skip clears no failure");
    await expectLands("--ignore", "test");
  });

  test("in a later attempt, or from another App, clears none either", async () => {
    const { pr, ci, expectHeld } = withRuns();
    ci({ test: "failure" }).test.rerun().finish("skipped");
    pr.check("e2e", "failure", { app: "buildkite" }).rerun().finish("skipped");
    await expectHeld("checks_failing", "2 failing: test, e2e");
  });

  test("does not stand in the way of the failed job's re-run", async () => {
    const { ci, pass, expectLands } = withRuns();
    const first = ci({ test: "failure" });
    await pass(600);
    ci({ test: "skipped" });
    first.test.rerun().finish();
    await expectLands();
  });

  test("does not end the wait for an earlier run, even between two of its jobs", async () => {
    const { ci, pass, expectHeld } = withRuns();
    const first = ci({ build: "in_progress" });
    await pass(600);
    ci({ build: "skipped", test: "skipped", triage: "success" });
    await expectHeld("checks_pending");
    first.run.hold();
    first.build.finish();
    await expectHeld("checks_pending");
  });

  test("does not clear a run that failed to start", async () => {
    const { ci, pass, expectHeld } = withRuns();
    ci({}).run.finish("startup_failure");
    await pass(600);
    ci({ test: "skipped" });
    await expectHeld("checks_failing", /startup failure.*--ignore CI/);
  });

  test("of a whole matrix does not clear its cancelled legs, and a run of them does", async () => {
    const { ci, pass, expectHeld, expectLands } = withRuns();
    ci({ "test (linux)": "cancelled", bench: "cancelled" });
    await pass(600);
    ci({ test: "skipped", triage: "success" });
    await expectHeld("checks_failing", /2 failing.*--ignore 'test \(linux\)'/);
    await pass(600);
    ci({ "test (linux)": "success", "bench (linux)": "success", deploy: "skipped" });
    await expectLands();
  });

  test("of a job that only runs on failure clears it, once a re-run has mended the job that it needs", async () => {
    const { repo, ci, expectHeld, expectLands } = withRuns();
    repo.protect("main", { checks: ["ci-failed"] });
    const { run } = ci({ test: "failure", "ci-failed": "failure" });
    const [again, alarm] = run.rerunFailed();
    alarm.finish("skipped");
    again.finish("failure");
    await expectHeld("checks_failing", "--ignore cannot leave out a required check");
    again.finish("success");
    await expectLands();
  });

  test("takes nothing from an earlier pass", async () => {
    const { pr, pass, land, sim, elapsed } = withPr();
    pr.workflowRun().job("test", "success");
    await pass(600);
    pr.label("go").workflowRun().job("test", "skipped");
    expectMerged(await land(), sim, pr);
    expect(elapsed()).toBe(600);
  });
});

describe.each(["dynamic", "pull_request"])("two %s runs that start side by side", (event) => {
  test("both count, whichever failed", async () => {
    for (const states of [
      ["failure", "success"],
      ["success", "failure"],
    ]) {
      const { ci, expectHeld } = withRuns();
      for (const scan of states) ci({ scan }, { event });
      await expectHeld("checks_failing", "1 failing: scan");
    }
  });

  test("are both waited for, also when they start seconds apart", async () => {
    const { ci, pass, expectHeld, expectLands } = withRuns();
    const first = ci({ scan: "in_progress" }, { event });
    await pass(20);
    ci({ scan: "success" }, { event });
    await expectHeld("checks_pending");
    await pass(100);
    first.scan.finish("failure");
    await expectHeld("checks_failing", "started beside it");
    first.scan.rerun().finish();
    await expectLands();
  });

  test("are both waited for before the first has any job", async () => {
    const { ci, expectHeld } = withRuns();
    ci({}, { event });
    ci({ scan: "success" }, { event });
    await expectHeld("checks_pending");
  });

  test("are replaced by a later run that passes", async () => {
    const { ci, pass, expectLands } = withRuns();
    for (const scan of ["failure", event === "dynamic" ? "success" : "in_progress"]) ci({ scan }, { event });
    await pass(600);
    ci({ scan: "success" }, { event });
    await expectLands();
  });
});

test("a run that a concurrency group cancels is replaced by its twin, unless they are GitHub's own", async () => {
  for (const event of ["pull_request", "dynamic"]) {
    const { ci, expectHeld, expectLands } = withRuns();
    for (const scan of ["cancelled", "success"]) ci({ scan }, { event });
    await (event === "dynamic" ? expectHeld("checks_failing") : expectLands());
  }
});

test("a run that starts soon after a failure replaces it", async () => {
  const { ci, pass, expectLands } = withRuns();
  ci({ title: "failure" });
  await pass(10);
  ci({ title: "success" });
  await expectLands();
});

test("an earlier run that is run again and fails counts, though a later run passed", async () => {
  const { ci, pass, expectHeld } = withRuns();
  const first = ci({ test: "success" });
  await pass(600);
  ci({ test: "success" });
  const again = first.test.rerun();
  await expectHeld("checks_pending");
  again.finish("failure");
  await expectHeld("checks_failing");
});

describe("a report that a step files under the commit's first run", () => {
  test.each([
    ["failure", "success"],
    ["success", "failure"],
  ])("counts by its newest result: %s, then %s", async (before, after) => {
    const { ci, pass, expectHeld, expectLands } = withRuns();
    const first = ci({ test: before, report: before });
    await pass(600);
    ci({ test: "success" });
    first.run.job("report", after);
    await (after === "success" ? expectLands() : expectHeld("checks_failing", "1 failing: report"));
  });

  test("is renewed by the re-run of another workflow", async () => {
    const { ci, pass, expectLands } = withRuns();
    const first = ci({ lint: "success", report: "failure" }, { workflow: "Lint" });
    const { test: job } = ci({ test: "failure" });
    await pass(600);
    job.rerun().finish();
    first.run.job("report", "success");
    await expectLands();
  });

  test("is known by its address when the run that made it is on another commit", async () => {
    const { ci, expectLands } = withRuns();
    const { run } = ci({ test: "success" });
    for (const state of ["failure", "success"]) run.job("report", state, { detailsUrl: "https://example.com/report" });
    await expectLands();
  });

  test("is not mistaken for a second job of the same name", async () => {
    const { ci, pass, expectHeld } = withRuns();
    const { run } = ci({ test: "failure" });
    await pass(60);
    run.job("test", "success");
    await expectHeld("checks_failing");
  });
});
