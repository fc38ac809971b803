import { describe, expect, test } from "vitest";
import { expectMerged, expectStuck, withGreenPr } from "./setup.ts";

// Each of these tokens is shown a clean merge state and no review decision, and GitHub would let it merge.

const VIEWERS = {
  "an admin": { token: { admin: true }, rule: (repo, rules, base) => repo.protect(base, rules) },
  "an admin's fine-grained token that may read protection": {
    token: { admin: true, fineGrained: true, permissions: { administration: "read" } },
    rule: (repo, rules, base) => repo.protect(base, rules),
  },
  "a ruleset's bypass actor": {
    token: { kind: "installation", login: "lander[bot]" },
    rule: (repo, rules, base) => repo.ruleset(base, { ...rules, bypass: ["lander[bot]"] }),
  },
  "a ruleset's exempt actor": {
    token: {},
    rule: (repo, rules, base) => repo.ruleset(base, { ...rules, exempt: ["maintainer"] }),
  },
};

const seenBy = ({ token, rule }, rules, prOptions = {}) => {
  const given = withGreenPr(prOptions);
  given.sim.token("token", token);
  given.repo.settings.hidesBypassedRules = true;
  if (rules) rule(given.repo, rules, given.pr.base);
  return given;
};

const restReads = ({ requests }) => requests.filter(({ method }) => method === "GET").map(({ path }) => path);

describe.each(Object.entries(VIEWERS))("%s", (_, viewer) => {
  test("waits for the required number of approvals from writers", async () => {
    const { pr, sim, repo, land } = seenBy(viewer, { reviews: 2 });
    repo.collaborator("reader", "read");
    pr.review("approved", { by: "mona" });
    pr.review("approved", { by: "reader" });
    expectStuck(await land(), "awaiting_approval", { reason: "2 approving reviews; it has 1" });
    expect(sim.writes).toEqual([]);
    pr.review("approved", { by: "hubot" });
    expectMerged(await land(), sim, pr);
  });

  test("waits for a code owner", async () => {
    const { pr, sim, land } = seenBy(viewer, { reviews: 1, codeOwners: true }, { codeOwners: ["acme/core"] });
    sim.team("acme/core", ["cora"]);
    pr.review("approved", { by: "mona" });
    expectStuck(await land(), "awaiting_approval", { reason: "code owner" });
    pr.review("approved", { by: "cora" });
    expectMerged(await land(), sim, pr);
  });

  test("takes nobody else's approval for a code owner's, where no number of approvals is required", async () => {
    const { pr, sim, land } = seenBy(viewer, { codeOwners: true }, { codeOwners: [["cora", "carl"]] });
    pr.review("approved", { by: "mona" });
    expectStuck(await land(), "awaiting_approval", { reason: "code owner" });
    expect(sim.writes).toEqual([]);
  });

  test.each([[[]], [["--required"]], [["--ignore", "e2e"]]])("needs a required check, with %j", async (flags) => {
    const { pr, sim, land, joue, pass } = seenBy(viewer, { checks: ["test", "e2e"] });
    await pass(600);
    expectStuck(await land(...flags), "checks_missing", { reason: "e2e" });
    expect((await joue("pr-next", "--search", "is:open")).json.prs).toMatchObject([{ action: "checks_missing" }]);
    pr.check("e2e", "failure");
    expectStuck(await land(...flags), "checks_failing");
    expect(sim.writes).toEqual([]);
    pr.check("e2e", "success");
    expectMerged(await land(...flags), sim, pr);
  });

  test("needs an up-to-date branch, and --update makes one", async () => {
    const { pr, sim, repo, land, at } = seenBy(viewer, { checks: ["test"], strict: true });
    repo.commit();
    expectStuck(await land(), "behind_base");
    expect(sim.writes).toEqual([]);
    at(30, () => pr.check("test"));
    expectMerged(await land("--update"), sim, pr);
    expect(pr.headCommit.parents).toHaveLength(2);
  });

  test("sees a base that moved just before the last read", async () => {
    const { sim, repo, land } = seenBy(viewer, { checks: ["test"], strict: true });
    sim.before({ body: "$commitsAfter" }, () => repo.commit());
    expectStuck(await land(), "behind_base");
    expect(sim.writes).toEqual([]);
  });

  test("gets past no unresolved thread with --allow-threads", async () => {
    const { pr, sim, land } = seenBy(viewer, { conversationResolution: true });
    pr.thread();
    expectStuck(await land("--allow-threads"), "unresolved_threads");
    expect(sim.writes).toEqual([]);
  });

  test("keeps a linear history", async () => {
    expectStuck(await seenBy(viewer, { linearHistory: true }).land("--method", "merge"), "method_not_allowed");
  });

  test("merges into a protected branch from which a release PR is open", async () => {
    const { pr, sim, repo, land } = seenBy(viewer, { checks: ["test"] }, { base: "develop" });
    repo.openPr({ head: "develop" });
    expectMerged(await land(), sim, pr);
  });

  // Only of a ruleset's actor is it unknown whether there is classic protection to bypass as well.
  test.each([
    ["has no rules", undefined],
    ["has its rules met", { checks: ["test"], strict: true, conversationResolution: true }],
  ])("merges where the base %s, and asks only for what may be hidden", async (_, rules) => {
    const { pr, sim, jouet } = seenBy(viewer, rules);
    expect((await jouet("pr land", 1, "--yes")).json.result).toBe("merged");
    const extra = rules && !viewer.token.admin ? [200, 304] : [];
    expect(sim.sent({ method: "GET" }).map(({ status }) => status)).toEqual(extra);
    expect([sim.requests.length - extra.length, pr.state]).toEqual([4, "merged"]);
  });
});

test.each(["ghp_writer", "ghs_workflow"])("%s, which is exempt from nothing, lands in four requests", async (token) => {
  const { pr, sim, repo, jouet } = withGreenPr();
  repo.protect("main", { checks: ["test"], strict: true, reviews: 1 }).ruleset("main", { checks: ["test"] });
  pr.review("approved");
  await jouet("pr land", 1, "--yes", { token });
  expect([sim.requests.length, pr.state]).toEqual([4, "merged"]);
});

test("one of a file's two owners is enough, though GitHub gives no review decision", async () => {
  const { pr, sim, repo, land } = withGreenPr({ codeOwners: [["cora", "carl"]] });
  repo.ruleset("main", { codeOwners: true });
  pr.review("approved", { by: "mona" });
  expectStuck(await land(), "awaiting_approval", { reason: "code owner" });
  pr.review("approved", { by: "cora" });
  expectMerged(await land(), sim, pr);
});

test("an exempt actor goes through the merge queue like anyone else", async () => {
  const { pr, sim, land } = seenBy(VIEWERS["a ruleset's exempt actor"], { mergeQueue: true });
  expect((await land()).json.result).toBe("queued");
  expect([pr.queueEntry?.position, sim.merges]).toEqual([1, []]);
});

test("an admin does not merge into a locked branch", async () => {
  expectStuck(await seenBy(VIEWERS["an admin"], { locked: true }).land(), "blocked", { reason: "main is locked" });
});

test("an actor on the classic bypass list, who sees a clean merge state, still waits for the review", async () => {
  const { pr, sim, repo, land } = withGreenPr();
  repo.protect("main", { reviews: 1, bypass: ["maintainer"] });
  expectStuck(await land(), "awaiting_approval");
  pr.review("approved");
  expectMerged(await land(), sim, pr);
});

test("a head that took in the base and then more commits is compared once", async () => {
  const { pr, sim, repo, land } = seenBy(VIEWERS["an admin"], { checks: ["test"], strict: true });
  repo.commit();
  pr.updateBranch();
  pr.push();
  pr.check("test");
  expectMerged(await land(), sim, pr);
  expect(restReads(sim)).toEqual([expect.stringContaining("/compare/")]);
});

describe("rules that only REST shows", () => {
  /** Changes the base branch's part of each GraphQL answer. */
  const hiding = (sim, change) => ({
    transport: async (request, signal) => {
      const response = await sim.transport(request, signal);
      const body = JSON.parse(response.body || "null");
      if (body?.data?.l0?.pullRequest) change(body.data.l0.pullRequest.baseRef, body);
      return { ...response, body: body ? JSON.stringify(body) : "" };
    },
  });
  const refusingRules = (ref, body) => {
    ref.rules = null;
    body.errors = [{ type: "FORBIDDEN", message: "Not accessible", path: ["l0", "pullRequest", "baseRef", "rules"] }];
  };

  test("an admin's token that may not read protection still learns the required checks", async () => {
    const viewer = { ...VIEWERS["an admin"], token: { admin: true, fineGrained: true } };
    const { pr, sim, land, pass } = seenBy(viewer, { checks: ["e2e"] });
    await pass(600);
    expectStuck(await land(), "checks_missing", { reason: "e2e" });
    pr.check("e2e");
    expectMerged(await land(), sim, pr);
  });

  test("classic protection in full", async () => {
    const { sim, land } = seenBy(VIEWERS["an admin"], { reviews: 1 });
    const host = hiding(sim, (ref) => Object.assign(ref, { branchProtectionRule: null }));
    expectStuck(await land(host), "awaiting_approval");
  });

  test.each([
    ["refuses", refusingRules],
    ["leaves out", (ref) => Object.assign(ref.rules, { nodes: [] })],
    [
      "has on a later page",
      (ref) => Object.assign(ref.rules, { nodes: [], pageInfo: { hasNextPage: true, endCursor: "c" } }),
    ],
  ])("a ruleset that GraphQL %s", async (_, change) => {
    const { pr, sim, land } = seenBy(VIEWERS["a ruleset's exempt actor"], { reviews: 1 });
    expectStuck(await land(hiding(sim, change)), "awaiting_approval");
    pr.review("approved");
    expectMerged(await land(hiding(sim, change)), sim, pr);
  });

  test("rulesets that no source will show hold the merge", async () => {
    const { sim, land } = withGreenPr();
    sim.fault({ when: { path: /\/rules\// }, times: Infinity, respond: { status: 403, body: { message: "No" } } });
    expectStuck(await land(hiding(sim, refusingRules)), "missing_permission");
  });

  test("a plan without rulesets has no rules, whichever API says so", async () => {
    for (const graphqlRefusesRules of [true, false]) {
      const { pr, sim, repo, land } = withGreenPr();
      Object.assign(repo, { private: true, plan: "free" });
      Object.assign(repo.settings, { graphqlRefusesRules });
      expectMerged(await land(graphqlRefusesRules ? {} : hiding(sim, refusingRules)), sim, pr);
    }
  });
});
