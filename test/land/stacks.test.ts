import { describe, expect, test } from "vitest";
import { expectMerged, expectStuck, withGreenPr } from "./setup.ts";

/** #2 is based on the branch of #1. */
const withChild = (parentOptions = {}) => {
  const given = withGreenPr({ head: "part-one", labels: ["go"], ...parentOptions });
  const child = given.repo.openPr({ head: "part-two", base: "part-one", labels: ["go"] });
  child.check("test");
  return { ...given, child, landChild: (...words) => given.joue("land", 2, "--yes", ...words) };
};

describe("a PR that is based on another's branch", () => {
  const command = "gh pr edit 2 --repo acme/widgets --base main";

  test("is held while that PR is open, and after it is merged, until it is retargeted", async () => {
    const { pr, child, sim, joue, landChild } = withChild();
    expectStuck(await landChild(), "stacked", { reason: /#1, which is still open.*--into part-one/, command });
    pr.merge();
    expectStuck(await landChild("--label", "go", "--wait"), "stacked", { reason: "already merged", command });
    expect((await joue("pr-next", 2)).json.prs).toMatchObject([{ action: "stacked", command }]);
    expect(sim.writes).toEqual([]);
    child.retarget("main");
    expect((await landChild()).json.result).toBe("merged");
  });

  test("is not merged into the dead branch by --all", async () => {
    const { sim, joue, pr } = withChild();
    const { json } = await joue("land", "--all", "--label", "go", "--yes", "--delete-branch");
    expect(json.prs).toMatchObject([{ result: "merged" }, { next: { action: "stacked" } }]);
    expect(sim.merges).toMatchObject([{ sha: pr.sha }]);
  });

  test("is told so without a wait for CI that may never come", async () => {
    const { child, landChild, elapsed } = withChild();
    child.push();
    expectStuck(await landChild(), "stacked");
    expect(elapsed()).toBe(0);
  });

  test.each(["part-one", "part-*", "refs/heads/part-one"])("lands with --into %s, and with no other", async (base) => {
    const { child, sim, landChild } = withChild();
    expectStuck(await landChild("--into", "main"), "stacked");
    expectMerged(await landChild("--into", base), sim, child);
  });

  test("is held although a rule about commits covers every branch", async () => {
    const { repo, child, landChild } = withChild();
    repo.ruleset("part-one", { hiddenRule: "COMMIT_MESSAGE_PATTERN", linearHistory: true });
    child.mergeState = "CLEAN";
    expectStuck(await landChild(), "stacked");
  });

  test("is not merged when GitHub does not say whose branch it is", async () => {
    const { sim, landChild } = withChild();
    sim.fault({ when: { body: "associatedPullRequests" }, times: Infinity, respond: { status: 502 } });
    expect((await landChild()).code).toBe(5);
    expect(sim.writes).toEqual([]);
  });
});

describe("no stack:", () => {
  test.each([
    ["a protected branch with a release PR", ({ repo }) => repo.protect("part-one")],
    ["a branch under a ruleset", ({ repo }) => repo.ruleset("part-one", { checks: ["test"] })],
    ["a branch whose PR was closed", ({ pr }) => pr.close()],
  ])("%s", async (_, arrange) => {
    const given = withChild();
    arrange(given);
    expectMerged(await given.landChild(), given.sim, given.child);
  });

  test("a branch that only shares its name with a fork's", async () => {
    const { child, sim, landChild } = withChild({ fork: "mona/widgets" });
    expectMerged(await landChild(), sim, child);
  });

  test("the default branch with a release PR, which costs no request", async () => {
    const { pr, sim, repo, land } = withGreenPr();
    repo.branch("production");
    repo.commit();
    repo.openPr({ head: "main", base: "production" });
    expectMerged(await land(), sim, pr);
    expect(sim.sent({ body: "associatedPullRequests" })).toEqual([]);
  });
});

test("--into refuses a PR into another base", async () => {
  const { pr, sim, land } = withGreenPr();
  expectStuck(await land("--into", "release"), "wrong_base", { reason: "Its base is main" });
  expectMerged(await land("--into", "release", "--into", "main"), sim, pr);
});
