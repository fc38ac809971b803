import { describe, expect, test } from "vitest";
import { oauthScopes, tokenKind } from "../../runtime/github/api/token-kind.ts";
import { setup } from "./setup.ts";

const WORKFLOW = ".github/workflows/ci.yml";

describe("tokens", () => {
  test.each([
    ["ghp_x", "classic", ["repo", "workflow"]],
    ["gho_x", "oauth", ["gist", "read:org", "repo", "workflow"]],
    ["github_pat_x", "fine-grained", undefined],
    ["ghs_x", "actions", undefined],
    ["ghs_app", "installation", undefined],
    ["0123abcd", "unknown", undefined],
  ])("%s is told to be %s", async (token, kind, scopes) => {
    const { sim, send } = setup();
    sim.token("ghs_app", { login: "lander[bot]" });
    const { json, headers } = await send("POST", "/graphql", { body: { query: "{viewer{login}}" }, token });
    expect(tokenKind(token, json.data.viewer.login)).toBe(kind);
    expect(oauthScopes(headers)).toEqual(scopes);
  });

  test("a classic token with no scopes reads public repositories and nothing more", async () => {
    const { sim, repo, rest } = setup();
    sim.token("ghp_x", { scopes: [] });
    const read = await rest("GET", "", { token: "ghp_x" });
    expect([read.status, oauthScopes(read.headers)]).toEqual([200, []]);
    expect((await rest("PUT", "/pulls/1/merge", { token: "ghp_x" })).status).toBe(403);
    repo.private = true;
    expect((await rest("GET", "", { token: "ghp_x" })).status).toBe(404);
  });

  test("a fine-grained token reads the checks of a public repository only", async () => {
    const { repo, pr, queryPr } = setup();
    pr.check("test");
    const read = () => queryPr("statusCheckRollup{contexts(first:9){nodes{__typename}}}", "github_pat_x");
    expect((await read()).errors).toBeUndefined();
    repo.private = true;
    expect((await read()).errors[0].path.slice(2).join(".")).toBe("statusCheckRollup.contexts.nodes.0");
  });

  test("workflow files block a token without `workflows`, in the PR and in an update", async () => {
    const { repo, pr, queryPr, rest } = setup();
    const stateFor = async (token) =>
      (await queryPr("mergeStateStatus", token)).data.repository.pullRequest.mergeStateStatus;
    pr.push({ files: [".github/workflows/new.yml"] });
    expect([await stateFor("ghs_x"), await stateFor("ghp_x")]).toEqual(["BLOCKED", "CLEAN"]);
    repo.writeFile(WORKFLOW, "on: push");
    const refused = await rest("PUT", "/pulls/1/update-branch", { token: "ghs_x" });
    expect([refused.status, refused.json.message]).toEqual([403, expect.stringContaining(WORKFLOW)]);
    expect((await rest("PUT", "/pulls/1/update-branch", { token: "ghp_x" })).status).toBe(202);
  });

  test("only a label that exists can be added without `issues: write`", async () => {
    const { sim, repo, rest } = setup();
    sim.token("ghs_x", { permissions: { issues: "none" } });
    const add = async () =>
      (await rest("POST", "/issues/1/labels", { token: "ghs_x", body: { labels: ["stale"] } })).status;
    expect(await add()).toBe(403);
    repo.label("Stale");
    expect(await add()).toBe(200);
  });
});

describe("rules", () => {
  const VIEW = `mergeStateStatus reviewDecision viewerCanMergeAsAdmin
    baseRef{refUpdateRule{requiredApprovingReviewCount} branchProtectionRule{requiredApprovingReviewCount}}`;
  const viewOf = async ({ queryPr }, token) => {
    const { mergeStateStatus, reviewDecision, viewerCanMergeAsAdmin, baseRef } = (await queryPr(VIEW, token)).data
      .repository.pullRequest;
    const counts = [baseRef.refUpdateRule, baseRef.branchProtectionRule].map(
      (rule) => rule?.requiredApprovingReviewCount,
    );
    return [mergeStateStatus, reviewDecision, viewerCanMergeAsAdmin, ...counts];
  };

  test("classic protection is shown as it applies to the viewer", async () => {
    const made = setup();
    const { sim, repo, queryPr } = made;
    repo.protect("main", { reviews: 2, bypass: ["acme/release"] }).collaborator("rita");
    sim.team("acme/release", ["rita"]);
    sim.token("admin", { admin: true });
    sim.token("rita", { login: "rita" });
    expect(await viewOf(made, "writer")).toEqual(["BLOCKED", "REVIEW_REQUIRED", false, 2, undefined]);
    expect(await viewOf(made, "admin")).toEqual(["BLOCKED", "REVIEW_REQUIRED", true, undefined, 2]);
    expect(await viewOf(made, "rita")).toEqual(["CLEAN", "REVIEW_REQUIRED", true, null, undefined]);
    expect((await queryPr(VIEW, "ghs_x")).errors).toMatchObject([{ type: "FORBIDDEN" }]);
    repo.settings.hidesBypassedRules = true;
    expect(await viewOf(made, "admin")).toEqual(["CLEAN", null, true, undefined, 2]);
  });

  test.each([
    [{}, "BLOCKED", 405],
    [{ bypass: ["maintainer"] }, "BLOCKED", 200],
    [{ exempt: ["maintainer"] }, "CLEAN", 200],
    [{ bypass: ["role:admin"] }, "BLOCKED", 405],
  ])("a ruleset with %j reads as %s, and a merge gets %i", async (actors, state, status) => {
    const { repo, readPr, rest } = setup();
    repo.ruleset("main", { checks: ["test"], ...actors });
    expect(await readPr("mergeStateStatus")).toEqual({ mergeStateStatus: state });
    expect((await rest("PUT", "/pulls/1/merge")).status).toBe(status);
  });

  test("REST shows rulesets and classic checks to anyone, and the rest to admins", async () => {
    const { sim, repo, get, rest } = setup();
    repo.protect("main", { checks: ["test"], reviews: 1, strict: true }).ruleset("main", { reviews: 2 });
    sim.token("admin", { admin: true });
    expect(await get("/rules/branches/main")).toMatchObject([
      {
        type: "pull_request",
        parameters: { required_approving_review_count: 2, allowed_merge_methods: ["merge", "squash", "rebase"] },
      },
    ]);
    expect((await get("/branches/main")).protection).toMatchObject({
      enabled: true,
      required_status_checks: { enforcement_level: "non_admins", contexts: ["test"] },
    });
    const protection = (token) => rest("GET", "/branches/main/protection", { token });
    expect([(await protection("writer")).status, (await protection("ghs_x")).status]).toEqual([404, 403]);
    expect((await protection("admin")).json).toMatchObject({
      required_status_checks: { strict: true },
      required_pull_request_reviews: { required_approving_review_count: 1 },
    });
  });

  test("a private repository on the free plan has no rules", async () => {
    const { repo, rest, readPr } = setup();
    Object.assign(repo, { private: true, plan: "free" });
    const { status, json } = await rest("GET", "/rules/branches/main");
    expect([status, json.message]).toEqual([403, expect.stringContaining("Upgrade to GitHub Pro")]);
    expect(await readPr("baseRef{rules(first:1){totalCount}}")).toEqual({ baseRef: { rules: { totalCount: 0 } } });
  });

  test("a code owner's approval is needed, and a reader's counts for nothing", async () => {
    const { sim, repo, graphql } = setup();
    sim.team("acme/core", ["cora"]);
    repo.protect("main", { reviews: 2, codeOwners: true }).collaborator("reader", "read");
    const pr = repo.openPr({ codeOwners: ["acme/core"] });
    const decisionAfter = async (by) => {
      pr.review("approved", { by });
      return (await graphql(`{node(id:"${pr.nodeId}"){... on PullRequest{reviewDecision}}}`)).data.node.reviewDecision;
    };
    expect([await decisionAfter("cora"), await decisionAfter("reader"), await decisionAfter("wes")]).toEqual([
      "REVIEW_REQUIRED",
      "REVIEW_REQUIRED",
      "APPROVED",
    ]);
  });
});

describe("quota", () => {
  test("an installation's tokens share one", async () => {
    const { sim, rest } = setup();
    const app = sim.githubApp();
    const installation = app.install("acme", { rateLimit: 2 });
    const withNewToken = async () => (await rest("GET", "", { token: app.issueToken(installation).token })).status;
    expect([await withNewToken(), await withNewToken(), await withNewToken()]).toEqual([200, 200, 403]);
  });

  test("a query costs a point for a hundred fetches, and asking what is left is free", async () => {
    const { sim, graphql, send } = setup();
    // 1 + 100 + 100 × 50 fetches.
    const prs = "pullRequests(first:100){nodes{reviewThreads(first:50){nodes{comments(first:60){nodes{id}}}}}}";
    const { data } = await graphql(`{rateLimit{cost remaining} repository(owner:"acme",name:"widgets"){${prs}}}`);
    expect(data.rateLimit).toEqual({ cost: 51, remaining: 4949 });
    expect((await send("GET", "/rate_limit")).json.resources).toMatchObject({
      core: { used: 0 },
      graphql: { used: 51 },
    });
    expect(sim.requests.map(({ cost }) => cost)).toEqual([51, 0]);
  });
});

test("reviews are requested of collaborators and teams, until one of them reviews", async () => {
  const { sim, repo, pr, rest, get, graphql, send, queryPr } = setup();
  const team = sim.team("acme/core", ["cora"]);
  repo.collaborator("wes");
  const ask = async (body) => (await rest("POST", "/pulls/1/requested_reviewers", { body })).status;
  expect([await ask({ reviewers: ["maintainer"] }), await ask({ reviewers: ["wes", "stranger"] })]).toEqual([422, 422]);
  expect(await ask({ reviewers: ["wes"] })).toBe(201);
  const input = `{pullRequestId:"${pr.nodeId}",teamIds:["${team.nodeId}"],union:true}`;
  await graphql(`mutation{requestReviews(input:${input}){clientMutationId}}`);
  expect(await get("/pulls/1/requested_reviewers")).toMatchObject({
    users: [{ login: "wes" }],
    teams: [{ slug: "core" }],
  });
  const { errors } = await queryPr("reviewRequests(first:9){nodes{requestedReviewer{__typename}}}", "ghs_x");
  expect(errors).toMatchObject([{ type: "FORBIDDEN" }]);

  expect((await send("GET", "/orgs/acme/teams/core/memberships/cora")).json.state).toBe("active");
  expect((await send("GET", "/orgs/acme/teams/core/memberships/wes")).status).toBe(404);
  pr.review("commented", { by: "cora" });
  expect([...pr.reviewers]).toEqual(["wes"]);
});
