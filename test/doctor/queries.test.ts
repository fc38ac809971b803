import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readOnlyClient } from "../../runtime/doctor/doctor.ts";
import { session } from "../support/session.ts";
import {
  CI_PATH,
  CLASSIC_TOKEN,
  ciWorkflow,
  doctorSession,
  healthySession,
  LAND_PATH,
  landWorkflow,
  makeHealthy,
} from "./setup.ts";

const JOB_TOKEN = `ghs_${"x".repeat(36)}`;

/** A request without what depends on the PR, or on how many PRs were asked for. */
const kindOf = ({ path, json }) =>
  json?.query
    ? (json.query.match(/fragment pr .*/s)?.[0] ?? json.query)
    : path
        .replace(/\?.*/, "")
        .replace(/collaborators\/[^/]+/, "collaborators/LOGIN")
        .replace(/[\da-f]{40}/g, "SHA");

test("it sends every kind of read that a landing sends, as it waits for CI and merges by label", async () => {
  const landing = session();
  const waited = makeHealthy(landing.repo);
  const job = waited.workflowRun({ workflow: "Lint" }).job("lint");
  landing.sim.at(60_000, () => job.finish());
  await landing.pass(2);
  expect((await landing.jouet("pr land", 1, "--yes", "--wait", "--label", "automerge")).json.result).toBe("merged");
  const reads = landing.sim.requests.filter(({ method }) => method !== "PUT").map(kindOf);

  const { sim, doctor } = healthySession();
  await doctor();
  const sent = sim.requests.map(kindOf);
  expect(new Set(reads).size).toBeGreaterThanOrEqual(8);
  expect(reads.filter((kind) => !sent.includes(kind))).toEqual([]);
});

test("with no PR, it says what it could not try, and still finds a query that GitHub does not take", async () => {
  const { sim, repo, doctor } = doctorSession();
  repo.writeFile(CI_PATH, ciWorkflow());
  repo.writeFile(LAND_PATH, landWorkflow());
  expect(await doctor()).toMatchObject({
    code: 0,
    problems: [expect.stringMatching(/^warning queries: .*has no PR, so .* could not be tried => open a PR/)],
  });
  sim.withoutFields("PullRequest.latestOpinionatedReviews", "GitSignature.wasSignedByGitHub");
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure queries: cannot read a PR: .*latestOpinionatedReviews/),
    expect.stringMatching(/^failure queries: cannot read a PR's commits and timeline: .*wasSignedByGitHub/),
  ]);
});

test.each(["actions", "checks", "contents", "pull_requests", "statuses"])(
  "a token without %s is told so",
  async (permission) => {
    const { sim, doctor } = healthySession();
    sim.token(JOB_TOKEN, { permissions: { [permission]: "none" } });
    const { code, problems } = await doctor({ token: JOB_TOKEN });
    const named = problems.flatMap((line) => line.split(" => ")[1].match(/`[\w-]+: read`/g));
    expect([code, new Set(named)]).toEqual([1, new Set([`\`${permission.replace("_", "-")}: read\``])]);
  },
);

test.each([
  ["/permission", /^failure queries: cannot read who has write access: GitHub returned 403/],
  [/\/compare\//, /^warning queries: the token cannot compare commits/],
  [/\/pulls\?/, /^failure queries: cannot read the list of open PRs: GitHub returned 403/],
  ["/activity", /^warning queries: the token cannot see who pushed/],
])("a refusal of %s", async (path, line) => {
  const { sim, doctor } = healthySession();
  sim.fault({ when: { path }, respond: { status: 403 } });
  expect((await doctor()).problems).toEqual([expect.stringMatching(line)]);
});

test.each(["actions", "checks", "statuses"])("with no PR, a token without %s is told so", async (permission) => {
  const { sim, doctor } = doctorSession();
  sim.token(JOB_TOKEN, { permissions: { [permission]: "none" } });
  const { code, problems } = await doctor({ token: JOB_TOKEN });
  expect(code).toBe(1);
  expect(problems).toContainEqual(expect.stringMatching(`^failure queries: the token lacks \`${permission}: read\``));
});

test("it finds that GitHub does not take the query for a stacked PR's parent", async () => {
  const { sim, doctor } = healthySession();
  sim.withoutFields("Ref.associatedPullRequests");
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure queries: cannot read the PRs from a branch: .*associatedPullRequests/),
  ]);
});

test("it asks for the list of PRs that `land --all` asks for", async () => {
  const { sim, doctor } = healthySession();
  await doctor();
  const [, list] = readFileSync("routines/land.luau", "utf8").match(/paginate\(`\/repos\/\{repo\}\/pulls\?(.*?)`/);
  expect(sim.requests.map(({ path }) => path)).toContain(`/repos/acme/widgets/pulls?${list}`);
});

test("a fork whose pushes are hidden", async () => {
  const { sim, repo, doctor } = healthySession();
  repo.openPr({ fork: "mona/widgets" });
  expect((await doctor()).problems).toEqual([]);
  sim.fault({ when: { path: "/repos/mona/widgets/activity" }, respond: { status: 404 } });
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^warning queries: .*the fork mona\/widgets.*#2 => .*--sha/),
  ]);
});

test("an outage of one route is exit 5, and the other checks still report", async () => {
  const { sim, doctor } = healthySession();
  sim.fault({ when: { path: "/activity" }, times: 10, respond: { status: 503 } });
  const { code, checks, problems } = await doctor();
  expect([code, problems]).toEqual([5, [expect.stringMatching(/^failure connection: GitHub returned 503/)]]);
  expect(checks.map(({ name }) => name)).toContain("workflows");
});

test("a secondary rate limit is reported and not sat out", async () => {
  const { sim, doctor } = healthySession();
  const start = sim.clock.now();
  sim.fault({ times: 10, respond: { status: 429, headers: { "retry-after": "60" } } });
  expect(await doctor()).toMatchObject({ code: 1, problems: [expect.stringMatching(/^failure quota: .*secondary/)] });
  expect(sim.clock.now()).toBe(start);
});

test("a quota that is nearly spent", async () => {
  const { sim, doctor } = healthySession();
  sim.token(CLASSIC_TOKEN, { rateLimit: 200 });
  const request = {
    method: "GET",
    url: "http://127.0.0.1/user",
    headers: { authorization: `bearer ${CLASSIC_TOKEN}` },
  };
  for (let sent = 0; sent < 180; sent++) await sim.transport(request, new AbortController().signal);
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^warning quota: only \d+ of 200 REST requests are left/),
  ]);
});

test.each([
  [
    "without the workflow scope",
    `gho_${"x".repeat(36)}`,
    { scopes: ["repo"] },
    /^warning token: .*`workflow` scope.* => run `gh auth refresh --scopes workflow`/,
  ],
  [
    "that is fine-grained, in a public repository",
    `github_pat_${"x".repeat(40)}`,
    {},
    /^warning token: a fine-grained token/,
  ],
])("a token %s", async (_name, token, options, line) => {
  const { sim, doctor } = healthySession();
  sim.token(token, options);
  expect(await doctor({ token })).toMatchObject({ code: 0, problems: [expect.stringMatching(line)] });
});

test("doctor's client refuses a write before it is sent", async () => {
  const { sim, host } = session();
  const github = readOnlyClient(await host().github());
  await expect(github.write("PUT", "/repos/acme/widgets/pulls/1/merge")).rejects.toThrow("refused to send");
  expect(sim.requests).toEqual([]);
});
