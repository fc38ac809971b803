import { expect, test } from "vitest";
import { setup } from "./setup.ts";

test("a commit is cherry-picked onto a release branch and proposed, all through the API", async () => {
  const { repo, rest, get } = setup();
  const release = repo.writeFile("version", "1", { branch: "release" });
  repo.writeFile("unrelated", "x");
  const fix = repo.writeFile("fix", "y");
  const post = async (path, body) => (await rest("POST", path, { body })).json;
  const { tree } = await get(`/git/commits/${release.sha}`);
  const sibling = await post("/git/commits", { message: "Temp", tree: tree.sha, parents: [fix.parents[0].sha] });
  await post("/git/refs", { ref: "refs/heads/backport", sha: sibling.sha });
  const merged = await post("/merges", { base: "backport", head: fix.sha });
  const { sha } = await post("/git/commits", { message: "Fix", tree: merged.commit.tree.sha, parents: [release.sha] });
  expect((await rest("PATCH", "/git/refs/heads/backport", { body: { sha } })).status).toBe(422);
  await rest("PATCH", "/git/refs/heads/backport", { body: { sha, force: true } });
  const proposal = { title: "Backport", head: "backport", base: "release" };
  expect(repo.findPr((await post("/pulls", proposal)).number).files).toMatchObject([{ path: "fix" }]);
  expect((await post("/pulls", proposal)).message).toContain("already exists");
  expect((await get("/commits?sha=backport&per_page=2")).map((commit) => commit.sha)).toEqual([sha, release.sha]);
  repo.writeFile("version", "2");
  expect((await post("/merges", { base: "release", head: "main" })).message).toBe("Merge conflict");
});

test("a file is replaced only by someone who has seen it, and not on a protected branch", async () => {
  const { repo, rest } = setup();
  const put = (sha) => rest("PUT", "/contents/a/b", { body: { message: "Write", content: btoa("text"), sha } });
  const { sha } = (await put()).json.content;
  expect([(await put()).status, (await put("0")).status, (await put(sha)).status]).toEqual([422, 409, 200]);
  expect(repo.branch("main").tree.get("a/b")).toBe("text");
  repo.protect("main", { reviews: 1 });
  expect((await put(sha)).status).toBe(409);
});

test("failed jobs are re-run only once the run has ended", async () => {
  const { pr, rest } = setup();
  const run = pr.workflowRun();
  run.job("test", "failure");
  const rerun = async () => (await rest("POST", `/actions/runs/${run.id}/rerun-failed-jobs`)).status;
  expect([await rerun(), await rerun(), run.attempt]).toEqual([201, 403, 2]);
});

test("a poller can ask for recent issues, but must sort pull requests itself", async () => {
  const { repo, get, sleep } = setup();
  await sleep(60_000);
  repo.openPr();
  const numbers = async (path) => (await get(`${path}since=2027-01-02T10:01:00Z`)).map(({ number }) => number);
  expect(await numbers("/issues?")).toEqual([2]);
  expect(await numbers("/pulls?sort=updated&")).toEqual([1, 2]);
  expect(await numbers("/pulls?sort=updated&direction=desc&")).toEqual([2, 1]);
});

test("deployments and their statuses are listed newest first", async () => {
  const { repo, get } = setup();
  repo.deploy({ state: "pending" }).status("failure");
  repo.deploy({ environment: "staging" });
  const [{ id }] = await get("/deployments?environment=production");
  expect((await get(`/deployments/${id}/statuses`)).map(({ state }) => state)).toEqual(["failure", "pending"]);
});

test("one query reads a file from each of an owner's live repositories", async () => {
  const { sim, repo, graphql } = setup();
  repo.writeFile("a.toml", "text");
  sim.repo("acme/empty");
  sim.repo("acme/old").archived = true;
  const { data, errors } = await graphql(`{ repositoryOwner(login: "acme") {
    repositories(first: 10, isArchived: false, ownerAffiliations: OWNER) { nodes {
      databaseId defaultBranchRef { target { ... on Commit { file(path: "a.toml") { object { ... on Blob { text } } } } } }
    } } } }`);
  const files = data.repositoryOwner.repositories.nodes.map((node) => node.defaultBranchRef.target.file);
  expect(files).toEqual([{ object: { text: "text" } }, null]);
  expect(errors).toMatchObject([{ type: "NOT_FOUND" }]);
});

test("a commit keeps the author that it is given, who is its committer too unless one is named", async () => {
  const { repo, rest, get } = setup();
  const { tree } = await get(`/git/commits/${repo.branch("main").sha}`);
  const create = (people) => rest("POST", "/git/commits", { body: { message: "Fix", tree: tree.sha, ...people } });
  const author = { name: "Ada", email: "ada@example.com", date: "2026-05-01T09:00:00Z" };
  expect((await create({ author })).json).toMatchObject({ author, committer: author });
  expect((await create({ author, committer: { name: "Bot", email: "bot@example.com" } })).json.committer.name).toBe(
    "Bot",
  );
  expect((await create({ author: { name: "Ada" } })).status).toBe(422);
});

test("a locked conversation takes comments only from people with write access", async () => {
  const { sim, pr, rest, get } = setup();
  pr.locked = true;
  sim.token("app", { kind: "installation" });
  const comment = async (token) => (await rest("POST", "/issues/1/comments", { body: { body: "Hi" }, token })).status;
  expect([await comment("app"), await comment("t"), (await get("/pulls"))[0].locked]).toEqual([403, 201, true]);
});
