import { expect, test } from "vitest";
import { WAKE_WORKFLOW } from "../../runtime/github/pr/wake-up.ts";
import { session } from "../support/session.ts";

const wakeRun = (pr) => pr.workflowRun({ workflow: WAKE_WORKFLOW });

test.each([
  ["is queued", (run) => run.hold("queued")],
  ["is running", (run) => run.job(WAKE_WORKFLOW, "in_progress")],
  ["was cancelled", (run) => run.job(WAKE_WORKFLOW, "cancelled")],
  ["failed", (run) => run.job(WAKE_WORKFLOW, "failure")],
  ["is held for approval", (run) => run.finish("action_required")],
])("a PR lands though the wake-up workflow %s", async (_state, arrange) => {
  const { repo, joue } = session();
  const pr = repo.openPr();
  pr.check("test");
  arrange(wakeRun(pr));
  expect((await joue("land", pr.number, "--yes")).json.result).toBe("merged");
});

test.each([
  ["its own job", WAKE_WORKFLOW, []],
  ["a job that a fork added", "test", []],
  ["its own job, though a rule requires that", WAKE_WORKFLOW, [WAKE_WORKFLOW]],
])("the wake-up workflow is not CI, with %s", async (_what, job, checks) => {
  const { repo, joue, pass, sim } = session();
  repo.protect("main", { checks });
  const prs = [repo.openPr(), repo.openPr()];
  for (const pr of prs) wakeRun(pr).job(job, "success");
  await pass(600);
  expect((await joue("land", prs[0].number, "--yes")).json.next.action).toBe("no_checks");
  expect((await joue("pr-next", 1, 2)).text.match(/No checks ran/g)).toHaveLength(2);
  expect(sim.merges).toEqual([]);
});

test("a required check still holds the PR when it is in a workflow of that name", async () => {
  const { repo, joue } = session();
  repo.protect("main", { checks: ["test"] });
  const pr = repo.openPr();
  pr.check("lint");
  wakeRun(pr).job("test", "failure");
  expect((await joue("land", pr.number, "--yes")).json.next.action).toBe("checks_failing");
});
