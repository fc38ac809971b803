import { expect, test } from "vitest";
import { setup } from "./setup.ts";

const setupApp = (options) => {
  const context = setup();
  const app = context.sim.githubApp(options);
  const installation = app.install("acme");
  const mint = (body) =>
    context.send("POST", `/app/installations/${installation.id}/access_tokens`, { body, token: app.jwt() });
  return { ...context, app, installation, mint };
};

test("only a fresh JWT signed by the App opens the App's routes, and it opens no others", async () => {
  const { app, installation, send, rest, mint } = setupApp();
  expect((await send("GET", "/app", { token: app.jwt() })).json).toMatchObject({
    slug: "jouet",
    owner: { login: "acme" },
  });
  expect((await rest("GET", "/installation", { token: app.jwt() })).json.id).toBe(installation.id);
  const altered = app.jwt().replace(/[^.]+$/, app.jwt({ iss: 1 }).split(".")[2]);
  const bad = [altered, app.jwt({ iss: 1 }), app.jwt({ exp: 1 }), app.jwt({ exp: 9e9 }), (await mint()).json.token];
  for (const token of bad) expect((await send("GET", "/app/installations", { token })).status).toBe(401);
  expect((await rest("GET", "/pulls", { token: app.jwt() })).status).toBe(401);
});

test("a narrowed token has what it asked for, and cannot ask for more than was granted", async () => {
  const { sim, repo, mint, rest, send } = setupApp({ permissions: { contents: "read", pull_requests: "write" } });
  sim.repo("acme/other");
  const { token } = (await mint({ repository_ids: [repo.id], permissions: { pull_requests: "read" } })).json;
  expect((await rest("GET", "/pulls", { token })).status).toBe(200);
  expect((await rest("GET", "/commits", { token })).status).toBe(403);
  expect((await rest("PATCH", "/pulls/1", { token, body: {} })).status).toBe(403);
  expect((await send("GET", "/installation/repositories", { token })).json.total_count).toBe(1);
  expect((await mint({ permissions: { contents: "write" } })).status).toBe(422);
  expect((await mint({ repository_ids: [sim.repo("rival/gadgets").id] })).status).toBe(422);
});

test("a token for one repository reads another only while it is public, and never writes to it", async () => {
  const { sim, repo, pr, mint, rest, graphql, queryPr } = setupApp();
  sim.repo("acme/other");
  const { token } = (await mint({ repositories: ["other"] })).json;
  const attempts = async () => [
    (await rest("GET", "/pulls/1", { token })).status,
    (await rest("POST", "/issues/1/comments", { token, body: { body: "Hi" } })).status,
    (await queryPr("title", token)).errors?.[0].type,
    (await graphql(`{ node(id: "${pr.nodeId}") { id } }`, {}, token)).errors?.[0].type,
    (
      await graphql(
        `mutation { mergePullRequest(input: { pullRequestId: "${pr.nodeId}" }) { clientMutationId } }`,
        {},
        token,
      )
    ).errors[0].type,
    (await graphql(`{ search(query: "is:pr", type: ISSUE, first: 1) { issueCount } }`, {}, token)).data.search
      .issueCount,
  ];
  expect(await attempts()).toEqual([200, 403, undefined, undefined, "FORBIDDEN", 1]);
  repo.private = true;
  expect(await attempts()).toEqual([404, 404, "NOT_FOUND", "NOT_FOUND", "NOT_FOUND", 0]);
});

test("a token ends after an hour, or when the App is uninstalled", async () => {
  const { app, mint, rest, sleep } = setupApp();
  const old = (await mint()).json.token;
  await sleep(3_600_000);
  const { token } = (await mint()).json;
  expect((await rest("GET", "", { token: old })).status).toBe(401);
  expect((await rest("GET", "", { token })).status).toBe(200);
  app.uninstall("acme");
  expect((await rest("GET", "", { token })).status).toBe(401);
});

test("a manifest's code gives the credentials once", async () => {
  const { sim, send } = setup();
  const code = sim.registerManifest({ name: "My Jouet", url: "https://example.com" });
  const convert = () => send("POST", `/app-manifests/${code}/conversions`, { headers: { authorization: "" } });
  const { json } = await convert();
  expect(json).toMatchObject({
    slug: "my-jouet",
    pem: sim.githubApps[0].privateKey,
    webhook_secret: sim.githubApps[0].webhookSecret,
  });
  expect((await convert()).status).toBe(404);
});

test("an App keeps its own check run up to date, and nobody else can", async () => {
  const { app, pr, mint, rest, get, readPr } = setupApp();
  const { token } = (await mint()).json;
  const other = pr.check("test");
  const body = { name: "land", head_sha: pr.sha, status: "in_progress", external_id: "x" };
  expect((await rest("POST", "/check-runs", { body })).status).toBe(403);
  const { id } = (await rest("POST", "/check-runs", { token, body })).json;
  const annotations = [{ path: "a", start_line: 1, end_line: 1, annotation_level: "failure", message: "No" }];
  const output = { title: "Stuck", summary: "Why", annotations };
  await rest("PATCH", `/check-runs/${id}`, { token, body: { conclusion: "neutral", output } });
  expect(pr.headCommit.checks.runs.at(-1)).toMatchObject({ state: "neutral", externalId: "x", output });
  expect((await get(`/commits/${pr.sha}/check-runs?app_id=${app.id}`)).check_runs).toMatchObject([{ id }]);
  const { statusCheckRollup } = await readPr(
    "statusCheckRollup { contexts(last: 1) { nodes { ... on CheckRun { checkSuite { app { slug } } } } } }",
  );
  expect(statusCheckRollup.contexts.nodes[0].checkSuite.app.slug).toBe("jouet");
  expect((await rest("PATCH", `/check-runs/${other.id}`, { token, body: {} })).status).toBe(403);
  expect((await rest("PATCH", `/check-runs/${id}`, { token, body: { status: "completed" } })).status).toBe(422);
});

test("a renamed repository keeps its ID, and its old name redirects", async () => {
  const { repo, rest, send } = setup();
  repo.rename("gadgets");
  const moved = await rest("GET", "");
  expect(moved.status).toBe(301);
  expect((await send("GET", moved.headers.location)).json).toMatchObject({ id: repo.id, full_name: "acme/gadgets" });
});
