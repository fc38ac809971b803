// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a workflow's expressions
import { describe, expect, test } from "vitest";
import { CI_PATH, ciWorkflow, doctorSession, JOB, LAND_PATH, landWorkflow } from "./setup.ts";

const MATRIX = { ...JOB, strategy: { matrix: { node: [20, 22] } } };
const REUSABLE = ".github/workflows/shared.yml";

/** The lines about required checks, where `main` requires `required` and CI is changed by `ci`. */
const linesFor = async (required, ci = {}, arrange = () => {}) => {
  const { repo, doctor } = doctorSession();
  repo.writeFile(CI_PATH, ciWorkflow(ci));
  repo.writeFile(LAND_PATH, landWorkflow({ inputs: { token: "${{ steps.app.outputs.token }}" } }));
  repo.ruleset("main", { checks: [required] });
  arrange(repo);
  return (await doctor()).problems.filter((line) => line.includes(" required-checks: "));
};

const prWith = (repo, ...jobs) => {
  const pr = repo.openPr();
  const run = pr.workflowRun({ workflow: "CI" });
  for (const name of jobs) run.job(name, "success");
  return pr;
};

describe("a check that something produces is not blamed", () => {
  const callsShared = (repo) =>
    repo.writeFile(REUSABLE, ciWorkflow({ name: "Shared", on: "workflow_call", jobs: { unit: MATRIX } }));
  test.each([
    ["a job's name", "Unit tests", { jobs: { test: { ...JOB, name: "Unit tests" } } }],
    ["a matrix", "test (20)", { jobs: { test: MATRIX } }],
    [
      "a name with an expression",
      "Node 20 tests",
      { jobs: { test: { ...MATRIX, name: "Node ${{ matrix.node }} tests" } } },
    ],
    ["a name that GitHub cut short", `test (${"x".repeat(91)}...`, { jobs: { test: MATRIX } }],
    ["a reusable workflow here", "ci / unit (20)", { jobs: { ci: { uses: `./${REUSABLE}` } } }, callsShared],
    [
      "a reusable workflow elsewhere",
      "ci / lint",
      { jobs: { ci: { uses: "acme/shared/.github/workflows/ci.yml@v1" } } },
    ],
    [
      "a job of CI with the name of a landing job that no PR starts",
      "land",
      { jobs: { land: JOB } },
      (repo) => repo.writeFile(LAND_PATH, landWorkflow({ on: "workflow_dispatch" })),
    ],
    ["a workflow on push", "test", { on: "push" }],
    ["a branch filter that fits", "test", { on: { pull_request: { branches: ["next", "ma*"] } } }],
    ["an outside status", "ci/circleci", {}, (repo) => prWith(repo, "test").status("ci/circleci")],
    [
      "an outside App, on a merged PR",
      "codecov",
      {},
      (repo) => {
        const pr = prWith(repo, "test");
        pr.check("codecov", "success", { app: "codecov" });
        pr.merge();
        prWith(repo, "test");
      },
    ],
    [
      "an organisation's workflow",
      "scan",
      {},
      (repo) => prWith(repo, "test").workflowRun({ workflow: "Org scan" }).job("scan", "success"),
    ],
    [
      "an automation's report",
      "jouet / gate",
      {},
      (repo) => {
        repo.writeFile(".jouet/automations.toml", '[automation.gate]\nroutine = "pr-next"\nreport = "check"\n');
        prWith(repo, "test");
      },
    ],
  ])("%s", async (_name, required, ci, arrange) => {
    expect(await linesFor(required, ci, arrange)).toEqual([]);
  });
});

describe("where an outside service could still report it, it is only a warning", () => {
  test.each([
    ["no PR to learn from", "build", () => {}],
    [
      "only the wake-up workflow has run",
      "build",
      (repo) => repo.openPr().workflowRun({ workflow: "jouet-wake" }).job("jouet-wake", "success"),
    ],
    [
      "only a release's job, whose name could be anything, fits it",
      "ci/circleci",
      (repo) =>
        repo.writeFile(
          ".github/workflows/release.yml",
          ciWorkflow({ name: "Release", on: "release", jobs: { build: { ...MATRIX, name: "${{ matrix.node }}" } } }),
        ),
    ],
    ["CI is still running", "build", (repo) => repo.openPr().workflowRun().job("test", "in_progress")],
    ["it is tied to an outside App", { name: "test", appId: 254 }, (repo) => prWith(repo, "lint")],
    [
      "a workflow cannot be read",
      "build",
      (repo) => prWith(repo, "test") && repo.writeFile(".github/workflows/x.yml", "jobs: ["),
    ],
  ])("%s", async (_name, required, arrange) => {
    expect(await linesFor(required, {}, arrange)).toEqual([
      expect.stringMatching(/^warning .*unless an outside service reports it/),
    ]);
  });
});

test.each([
  [
    "a matrix job by its bare name",
    "test",
    { jobs: { test: MATRIX } },
    /^failure .*require `test \(\.\.\.\)` in its place/,
  ],
  [
    "a named job by its key",
    "test",
    { jobs: { test: { ...JOB, name: "Unit tests" } } },
    /^failure .*require `Unit tests`/,
  ],
  ["a job by the name that a PR's page shows", "CI / test", {}, /^failure .*require `test`/],
  [
    "a job that only runs once a PR is closed",
    "test",
    { on: { pull_request: { types: ["closed"] } } },
    /^failure .*which no PR starts/,
  ],
  ["a job that only runs on main", "test", { on: { push: { branches: ["main"] } } }, /^failure .*which no PR starts/],
  [
    "a job for another base",
    "test",
    { on: { pull_request: { branches: ["master"] } } },
    /^failure .*leaves out PRs into main/,
  ],
  ["a job for closed PRs", "test", { on: { pull_request: { types: ["closed"] } } }, /^failure .*which no PR starts/],
  ["a job in other letters", "Test", {}, /^failure .*require `test`/],
  [
    "a job that no PR starts",
    "test",
    { on: "workflow_dispatch" },
    /^failure .*which no PR starts => add `pull_request`/,
  ],
  [
    "a job behind a path filter",
    "test",
    { on: { pull_request: { paths: ["src/**"] } } },
    /^warning .*has a path filter/,
  ],
  ["a workflow that calls itself", "ci", { jobs: { ci: { uses: `./${CI_PATH}` } } }, /^failure .*no workflow produces/],
  [
    "a job that was renamed",
    "unit",
    {},
    /^warning .*though #1 got it => if the job was renamed/,
    (repo) => prWith(repo, "unit"),
  ],
  [
    "a value that left the matrix",
    "test (18)",
    { jobs: { test: MATRIX } },
    /^warning .*#1 did not get it/,
    (repo) => prWith(repo, "test (20)"),
  ],
  [
    "a job in a disabled workflow",
    "test",
    {},
    /^failure .*is disabled => gh workflow enable ci.yml/,
    (repo) => repo.disabledWorkflows.add(CI_PATH),
  ],
  [
    "a job that the merge queue does not start",
    "test",
    { on: { pull_request: null, push: { branches: ["main"] } } },
    /^failure .*does not run on `merge_group`/,
    (repo) => repo.ruleset("main", { mergeQueue: true }),
  ],
  [
    "the report of the automation that lands",
    "jouet / merge",
    {},
    /^failure .*it is what lands PRs \(automation `acme\/widgets\/merge`/,
    (repo) =>
      repo.writeFile(
        ".jouet/automations.toml",
        '[automation.merge]\nroutine = "land"\nargs = "--yes"\nreport = "check"\n',
      ),
  ],
])("requiring %s", async (_name, required, ci, line, arrange) => {
  expect(await linesFor(required, ci, arrange)).toEqual([expect.stringMatching(line)]);
});
