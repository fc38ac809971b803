import { describe, expect, test } from "vitest";
import { eventOf, expectMerged, expectStuck, withGreenPr, withPr } from "./setup.ts";

const GITHUB_TOKEN = { token: "ghs_workflow" };
const WORKFLOW = ".github/workflows/ci.yml";

describe("a merge queue", () => {
  test.each(["success", "in_progress"])(
    "that waits for a workflow is refused to GITHUB_TOKEN (CI: %s)",
    async (state) => {
      const { pr, sim, repo, land, elapsed } = withPr();
      repo.ruleset("main", { mergeQueue: true, checks: ["test"] });
      pr.check("test", state);
      const run = await land("--wait", { ...GITHUB_TOKEN, ...eventOf("workflow_run") });
      expectStuck(run, "queue_would_stall", {
        reason: /merge_group.*check test.*App's token or a personal access token/,
      });
      expect([sim.writes, elapsed()]).toEqual([[], 0]);
    },
  );

  test.each([
    ["an App's token", "ghs_app", (pr) => pr.check("test")],
    ["GITHUB_TOKEN, if its checks come from elsewhere", "ghs_workflow", (pr) => pr.status("test")],
  ])("takes a PR from %s", async (_, token, report) => {
    const { pr, sim, repo, land } = withPr();
    sim.token("ghs_app", { login: "lander[bot]" });
    repo.ruleset("main", { mergeQueue: true, checks: ["test"] });
    pr.check("lint");
    report(pr);
    expect((await land({ token })).json.result).toBe("queued");
  });
});

describe("a fine-grained token", () => {
  const host = { token: "github_pat_x" };

  test.each([
    ["the suites too", () => true],
    ["only the checks", ({ path }) => path.includes("contexts")],
  ])("that is refused %s is told which tokens work", async (_, isKept) => {
    const { sim, repo, land, jouet } = withGreenPr();
    repo.private = true;
    const transport = async (request, signal) => {
      const response = await sim.transport(request, signal);
      const body = JSON.parse(response.body);
      return { ...response, body: JSON.stringify({ ...body, errors: body.errors?.filter(isKept) }) };
    };
    const run = await land({ ...host, transport });
    expectStuck(run, "missing_permission", { reason: /cannot be given.*classic token/ });
    expect(run.text).not.toMatch(/(checks|statuses): read/);
    expect((await jouet("wait ci", 1, { ...host, transport })).text).toContain("classic token");
  });

  test("lands a PR in a public repository", async () => {
    const { pr, sim, land } = withGreenPr();
    expectMerged(await land(host), sim, pr);
  });
});

describe("a PR that changes a workflow file", () => {
  const withTokens = (options = { files: [WORKFLOW] }) => {
    const given = withGreenPr(options);
    given.sim.token("gho_x", { scopes: ["repo"] });
    given.sim.token("ghs_app", { login: "lander[bot]", permissions: { workflows: "none" } });
    return given;
  };

  test.each([
    ["ghs_workflow", "GITHUB_TOKEN cannot be given"],
    ["gho_x", "gh auth refresh --scopes workflow"],
    ["ghs_app", "give the App `workflows: write`"],
  ])("is explained to %s, and not waited for", async (token, advice) => {
    const { sim, repo, land, elapsed } = withTokens();
    const reason = new RegExp(`ci\\.yml.*${advice}`);
    expectStuck(await land("--wait", { token }), "missing_permission", { reason });
    expect(elapsed()).toBe(0);
    repo.protect("main", { checks: ["test"] });
    expectStuck(await land("--wait", { token }), "missing_permission", { reason });
    expect(elapsed()).toBeLessThan(60);
    expect(sim.writes).toEqual([]);
  });

  test("merges if the block was only the merge state lagging behind its checks", async () => {
    const { pr, sim, repo, land, at } = withTokens();
    sim.token("ghs_app", { login: "lander[bot]" });
    repo.protect("main", { checks: ["test"] });
    pr.mergeState = "BLOCKED";
    at(3, () => Object.assign(pr, { mergeState: undefined }));
    expectMerged(await land("--wait", { token: "ghs_app" }), sim, pr);
  });

  test("is not blamed when the token has the scope, or when a rule may be the cause", async () => {
    const { repo, land, pass } = withTokens();
    repo.ruleset("main", { hiddenRule: "REQUIRED_DEPLOYMENTS" });
    await pass(600);
    expect((await land({ token: "ghp_x" })).json.next).toMatchObject({
      action: "blocked",
      reason: expect.not.stringContaining(WORKFLOW),
    });
    expectStuck(await land({ token: "ghs_app" }), "blocked", { reason: /required deployments.*may lack/ });
  });

  test("costs no request while something else holds it", async () => {
    const { sim, repo, jouet } = withTokens();
    repo.protect("main", { reviews: 1 });
    await jouet("pr status", 1, GITHUB_TOKEN);
    expect(sim.requests).toHaveLength(1);
  });

  test("an update that would bring one in is refused once, with the reason", async () => {
    const { sim, repo, land } = withTokens({});
    repo.protect("main", { checks: ["test"], strict: true }).writeFile(WORKFLOW, "on: push");
    const run = await land("--update", "--wait", GITHUB_TOKEN);
    expectStuck(run, "missing_permission", { reason: /ci\.yml.*update from the base.*GITHUB_TOKEN cannot be given/ });
    expect(sim.writes).toHaveLength(1);
  });
});

test("a run that the policy on pull_request_target blocked holds the PR, and says why", async () => {
  const { pr, sim, land } = withGreenPr();
  const { id } = pr.blockedRun({ workflow: "Cloud tests" });
  const reason = /ran no job.*pull_request_target.*blocks by default.*--ignore 'Cloud tests'/;
  expectStuck(await land(), "checks_failing", { reason, command: `gh run view ${id}` });
  expectMerged(await land("--ignore", "Cloud tests"), sim, pr);
});

test.each([
  [{ fork: "mona/widgets" }, /read-only token; run it on workflow_run/],
  [{ author: "dependabot[bot]" }, /add `contents: write` to its `permissions`/],
])("the advice on a read-only token for %j needs no pull_request_target", async (options, reason) => {
  const { sim, land } = withGreenPr(options);
  sim.token(GITHUB_TOKEN.token, { permissions: { contents: "read" } });
  const run = await land({ ...GITHUB_TOKEN, ...eventOf("pull_request") });
  expectStuck(run, "missing_permission", { reason });
  expect(run.text).not.toContain("pull_request_target");
});
