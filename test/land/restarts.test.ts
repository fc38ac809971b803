import { describe, expect, test } from "vitest";
import { expectMerged, expectStuck, withGreenPr, withPr } from "./setup.ts";

const HOUR = 3600;

describe("a job that was skipped while the PR was a draft", () => {
  const withDraft = async (rules) => {
    const given = withPr({ draft: true });
    if (rules) given.repo.protect("main", rules);
    given.pr.check("lint");
    const skipped = given.pr.workflowRun().job("test", "skipped");
    await given.pass(HOUR);
    given.pr.setDraft(false);
    return { ...given, skipped };
  };

  test.each([[{ checks: ["test"] }], [{ checks: ["lint"] }], [undefined]])(
    "is waited for once the PR is ready, under the rules %j",
    async (rules) => {
      const { pr, sim, land, at } = await withDraft(rules);
      at(5, () => pr.check("title", "success", { app: "title-bot" }));
      at(60, () => pr.workflowRun().job("test", "failure"));
      expect(await land()).toMatchObject({ code: 1, json: { result: "ci_failed" } });
      expect(sim.writes).toEqual([]);
    },
  );

  test("never satisfies a required check, even when it is run again", async () => {
    const { sim, land, pass, skipped } = await withDraft({ checks: ["test"] });
    await pass(HOUR);
    skipped.rerun().finish("skipped");
    const expected = { reason: "skipped while the PR was a draft", command: "gh pr reopen" };
    expectStuck(await land("--allow-no-checks"), "checks_missing", expected);
    expect(sim.writes).toEqual([]);
  });

  test("is a draft's too if its run began in the draft and reached it later", async () => {
    const { pr, repo, land, pass } = withPr({ draft: true });
    repo.protect("main", { checks: ["test"] });
    const run = pr.workflowRun();
    await pass(60);
    pr.setDraft(false);
    await pass(HOUR);
    run.job("test", "skipped");
    expectStuck(await land(), "checks_missing");
  });

  test("holds no PR for good if it is not required", async () => {
    const { pr, sim, land, elapsed } = await withDraft();
    expectMerged(await land(), sim, pr);
    expect(elapsed() - HOUR).toBeGreaterThanOrEqual(300);
  });

  test.each(["success", "skipped"])("gives way to the ready PR's %s", async (state) => {
    const { pr, sim, land, pass, elapsed } = await withDraft({ checks: ["test"] });
    await pass(2);
    pr.workflowRun().job("test", state);
    expectMerged(await land(), sim, pr);
    expect(elapsed()).toBe(HOUR + 2);
  });

  test("is one too if the PR was marked ready just after the push, before its run was made", async () => {
    const { pr, repo, land, pass } = withPr({ draft: true });
    repo.protect("main", { checks: ["test"] });
    pr.setDraft(false);
    await pass(2);
    pr.workflowRun().job("test", "skipped");
    expectStuck(await land(), "checks_missing", { reason: "was a draft" });
  });

  test.each([2, HOUR])("is not replaced by the all-skipped runs of labels that come %i s later", async (seconds) => {
    const { pr, land, pass } = await withDraft({ checks: ["test"] });
    for (const label of ["go", "docs"]) {
      await pass(seconds + 60 * pr.labels.length);
      pr.label(label);
      await pass(seconds === HOUR || label === "docs" ? 2 : 60);
      pr.workflowRun().job("test", "skipped");
      expectStuck(await land("--label", "go"), "checks_missing");
    }
  });

  test("is not waited for once its matrix has run under other names", async () => {
    const { pr, sim, land, elapsed } = await withDraft();
    pr.workflowRun().job("test (linux)", "success");
    expectMerged(await land(), sim, pr);
    expect(elapsed()).toBe(HOUR);
  });

  test("is not waited for once a workflow for ready PRs has run a job of its name", async () => {
    const { pr, sim, land, elapsed } = await withDraft({ checks: ["test"] });
    pr.workflowRun({ workflow: "Full CI" }).job("test", "success");
    expectMerged(await land(), sim, pr);
    expect(elapsed()).toBe(HOUR);
  });

  test("does not pass `wait ci` alone", async () => {
    const { pr, jouet, pass } = withPr({ draft: true });
    pr.check("test", "skipped");
    await pass(HOUR);
    expect(await jouet("wait ci", 1)).toMatchObject({ code: 1, json: { result: "no_checks" } });
  });

  test("is told from one that was skipped before the PR became a draft", async () => {
    const { pr, sim, repo, land, pass } = withPr();
    repo.protect("main", { checks: ["test"] });
    pr.check("test", "skipped");
    await pass(60);
    pr.setDraft(true).setDraft(false);
    await pass(HOUR);
    expectMerged(await land(), sim, pr);
  });

  test("is seen among many PRs, whose checks are only counted", async () => {
    const { repo, joue, pass } = await withDraft({ checks: ["test"] });
    for (let more = 0; more < 12; more++) repo.openPr().check("test");
    await pass(HOUR);
    const { json } = await joue("pr-next", ...repo.prs.map(({ number }) => number));
    expect(json.prs.map(({ action }) => action)).toEqual(["checks_missing", ...Array(12).fill("ready_to_merge")]);
  });
});

describe.each([
  ["marked ready for review", (pr) => pr.setDraft(true).setDraft(false)],
  ["reopened", (pr) => pr.close().reopen()],
  ["base changed", (pr) => pr.retarget("release")],
  ["base changed", (pr) => pr.retarget("release", { automatic: true })],
])("a green PR, %s,", (reason, restart) => {
  const restarted = async () => {
    const given = withGreenPr();
    await given.pass(HOUR);
    restart(given.pr);
    return given;
  };

  test("waits for the run that this starts", async () => {
    const { pr, sim, land, jouet, at } = await restarted();
    expectStuck(await jouet("pr land", 1, "--yes"), "checks_pending", { reason });
    at(1, () => pr.status("cla"));
    at(30, () => pr.workflowRun({ workflow: "Checks" }).job("test", "failure"));
    expect((await land()).json.result).toBe("ci_failed");
    expect(sim.writes).toEqual([]);
  });

  test("lands as soon as that run passes, or after five minutes without one", async () => {
    for (const startsCi of [true, false]) {
      const { pr, sim, land, at, elapsed } = await restarted();
      if (startsCi) at(30, () => pr.workflowRun({ workflow: "Checks" }).job("test", "success"));
      expectMerged(await land(), sim, pr);
      expect(elapsed() - HOUR >= 300).toBe(!startsCi);
    }
  });
});

test("a draft whose required checks all ran lands as soon as it is ready", async () => {
  const { pr, sim, repo, land, pass, elapsed } = withGreenPr({ draft: true });
  repo.protect("main", { checks: ["test"] });
  await pass(HOUR);
  pr.setDraft(false);
  expectMerged(await land(), sim, pr);
  expect(elapsed()).toBe(HOUR);
});

describe("a label", () => {
  test.each([[[]], [["--allow-no-checks"]]])("on a PR with only skips may start its CI %j", async (flags) => {
    const { pr, sim, repo, land, pass, at } = withPr();
    if (flags.length === 0) {
      repo.protect("main", { checks: ["test"] });
      pr.status("cla");
    }
    pr.check("test", "skipped");
    await pass(HOUR);
    pr.label("go");
    at(30, () => pr.workflowRun({ workflow: "Checks" }).job("test", "failure"));
    expect((await land("--label", "go", ...flags)).json.result).toBe("ci_failed");
    expect(sim.writes).toEqual([]);
  });

  test("does not delay a PR whose checks ran", async () => {
    const { pr, sim, land, pass, elapsed } = withGreenPr();
    pr.check("deploy", "skipped");
    await pass(HOUR);
    pr.label("go");
    expectMerged(await land("--label", "go"), sim, pr);
    expect(elapsed()).toBe(HOUR);
  });
});
