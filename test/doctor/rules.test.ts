import { expect, test } from "vitest";
import { CI_PATH, CLASSIC_TOKEN, ciWorkflow, doctorSession, LAND_PATH, landWorkflow } from "./setup.ts";

const JOB_TOKEN = `ghs_${"x".repeat(36)}`;

/** A repository with no PR, so that nothing but the branch can tell its rules. */
const withoutPrs = () => {
  const made = doctorSession();
  made.repo.writeFile(CI_PATH, ciWorkflow());
  made.repo.writeFile(LAND_PATH, landWorkflow());
  const line = async (name, options) => {
    const { status, message } = (await made.doctor(options)).checks.find((check) => check.name === name);
    return `${status}: ${message}`;
  };
  return { ...made, line };
};

test.each([
  ["a writer", {}],
  ["an admin, whom GitHub shows no rule that binds them", { admin: true }],
])("%s sees classic protection and rulesets together", async (_name, token) => {
  const { sim, repo, line } = withoutPrs();
  sim.token(CLASSIC_TOKEN, token);
  repo.protect("main", { checks: ["land"], reviews: 2 }).ruleset("main", { linearHistory: true });
  expect(await line("rules")).toBe(
    "ok: main has branch protection (required status checks, required reviews), required linear history; a PR needs 2 approvals",
  );
  expect(await line("required-checks")).toMatch(/^failure: `land` is a required check/);
});

test("protection that only REST shows is found, and said to be partly hidden", async () => {
  const { sim, repo, line } = withoutPrs();
  sim.token(JOB_TOKEN, { login: "lander[bot]", admin: true });
  repo.protect("main", { checks: ["test"], reviews: 1 });
  expect(await line("rules", { token: JOB_TOKEN })).toMatch(
    /^warning: main has branch protection \(required status checks\); .*only part/,
  );
});

test.each([false, true])(
  "a plan without rulesets has no rules (GraphQL refuses them: %s)",
  async (graphqlRefusesRules) => {
    const { repo, line } = withoutPrs();
    Object.assign(repo, { private: true, plan: "free" });
    Object.assign(repo.settings, { graphqlRefusesRules });
    expect(await line("rules")).toBe("ok: this token sees no rules on main");
  },
);

test("a locked branch", async () => {
  const { repo, line } = withoutPrs();
  repo.protect("main", { locked: true });
  expect(await line("rules", { token: JOB_TOKEN })).toMatch(/^ok: main has branch protection/);
  repo.collaborator("maintainer", "admin");
  expect(await line("rules")).toMatch(/^failure: main is locked/);
});

test("settings and rules that leave no merge method", async () => {
  const { repo, line } = withoutPrs();
  repo.settings.methods = ["merge"];
  repo.protect("main", { linearHistory: true });
  expect(await line("merge-methods")).toMatch(/^failure: .*leave no merge method/);
});

test("GITHUB_TOKEN may use a merge queue whose required checks are all from outside", async () => {
  const { repo, line } = withoutPrs();
  repo.ruleset("main", { mergeQueue: true, checks: ["ci/outside"] });
  expect(await line("workflows")).toMatch(/^ok/);
});

test("with nothing that lands yet, the job's own token is held against the merge queue", async () => {
  const { repo, doctor } = doctorSession();
  repo.writeFile(CI_PATH, ciWorkflow());
  repo
    .ruleset("main", { mergeQueue: true, checks: ["test"] })
    .openPr()
    .check("test");
  expect((await doctor({ token: JOB_TOKEN })).problems).toEqual([
    expect.stringMatching(
      /^failure token: main has a merge queue, and GITHUB_TOKEN starts no .* => land with a GitHub App's/,
    ),
    expect.stringMatching(/^warning workflows: no workflow or automation lands PRs => run `jouet init`/),
  ]);
});
