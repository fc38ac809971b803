import { expect, test } from "vitest";
import { setup } from "./setup.ts";

test.each([
  ["a moved head", 409, "Head branch was modified", ({ pr }) => pr.push()],
  ["a draft", 405, "draft", ({ pr }) => pr.setDraft(true)],
  ["a conflict", 405, "conflicts", ({ pr }) => Object.assign(pr, { conflicting: true })],
  ["a base that just moved", 405, "Base branch was modified", ({ pr }) => Object.assign(pr, { baseRaces: 1 })],
  ["a missing check", 405, '"e2e" is expected', ({ repo }) => repo.protect("main", { checks: ["e2e"] })],
  ["a disallowed method", 405, "Squash merges", ({ repo }) => repo.ruleset("main", { methods: ["rebase"] })],
  ["a required queue", 405, "merge queue", ({ repo }) => repo.ruleset("main", { mergeQueue: true })],
  ["a stacked PR", 403, "stacked", ({ repo, pr }) => repo.stack([pr, repo.openPr()])],
])("merging is refused for %s", async (_, status, words, arrange) => {
  const world = setup();
  const body = { sha: world.pr.sha, merge_method: "squash" };
  arrange(world);
  const response = await world.rest("PUT", "/pulls/1/merge", { body });
  expect([response.status, response.json.message]).toEqual([status, expect.stringContaining(words)]);
  expect(world.sim.merges).toEqual([]);
});

test("a red PR merges unpinned when no rule objects", async () => {
  const { sim, pr, rest, get } = setup();
  pr.check("test", "failure");
  const { json } = await rest("PUT", "/pulls/1/merge");
  expect(sim.merges).toMatchObject([{ sha: pr.sha, method: "merge", via: "rest" }]);
  expect(await get("/pulls/1")).toMatchObject({ merged: true, merge_commit_sha: json.sha, changed_files: 1 });
});

test("an admin gets past classic protection unless it is enforced", async () => {
  const { sim, repo, rest } = setup();
  sim.token("root", { admin: true });
  repo.protect("main", { reviews: 1, enforceAdmins: true });
  expect((await rest("PUT", "/pulls/1/merge", { token: "root" })).status).toBe(405);
  repo.protect("main", { reviews: 1 });
  expect((await rest("PUT", "/pulls/1/merge", { token: "root" })).status).toBe(200);
});

test("workflow files need their own permission", async () => {
  const { sim, pr, rest } = setup();
  sim.token("app", { kind: "installation", permissions: { workflows: "none" } });
  pr.push({ files: [".github/workflows/ci.yml"] });
  expect((await rest("PUT", "/pulls/1/merge", { token: "app" })).json.message).toContain("`workflows` permission");
});

test("an asynchronous merge of a stacked PR takes those below it", async () => {
  const { sim, repo, pr, rest, get } = setup();
  const { prs } = repo.stack([pr, repo.openPr(), repo.openPr()]);
  const accepted = await rest("PUT", "/pulls/2/merge-async");
  expect([accepted.status, (await rest("PUT", "/pulls/2/merge-async")).status]).toEqual([202, 409]);
  const path = `/pulls/2/merge-async/${accepted.json.details.uuid}`;
  expect([(await get(path)).status, (await get(path)).status]).toEqual(["pending", "merged"]);
  expect(sim.merges.map((merge) => merge.pr.number)).toEqual([1, 2]);
  expect(prs[2].base).toBe("main");
});

test("an accepted asynchronous merge can still fail", async () => {
  const { pr, rest, get, sleep } = setup();
  const { uuid } = (await rest("PUT", "/pulls/1/merge-async")).json.details;
  pr.push();
  await sleep(5000);
  expect((await get(`/pulls/1/merge-async/${uuid}`)).status).toBe("failed");
});

test("a queued PR merges only when the queue completes", async () => {
  const { sim, repo, pr, graphql, readPr } = setup();
  repo.ruleset("main", { mergeQueue: true });
  const mutation = `mutation($id: ID!, $sha: GitObjectID) {
    enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { mergeQueueEntry { position } } }`;
  const enqueue = (sha) => graphql(mutation, { id: pr.nodeId, sha });
  expect((await enqueue("0".repeat(40))).errors[0].type).toBe("UNPROCESSABLE");
  await enqueue(pr.sha);
  repo.queue.eject(pr);
  const { timelineItems } = await readPr(
    "timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes { ... on RemovedFromMergeQueueEvent { reason } } }",
  );
  expect(timelineItems.nodes).toEqual([{ reason: "failed_checks" }]);
  await enqueue(pr.sha);
  expect(await readPr("state isInMergeQueue")).toEqual({ state: "OPEN", isInMergeQueue: true });
  repo.queue.complete();
  expect(sim.merges).toMatchObject([{ via: "queue" }]);
});

test("updating a branch pushes a merge commit as the token's user", async () => {
  const { repo, pr, rest } = setup();
  const update = async (sha) =>
    (await rest("PUT", "/pulls/1/update-branch", { body: { expected_head_sha: sha } })).status;
  expect(await update(pr.sha)).toBe(422);
  repo.writeFile("other.txt", "x");
  expect([await update("stale"), await update(pr.sha)]).toEqual([422, 202]);
  expect([pr.behind, pr.headCommit.parents.length, pr.files.length]).toEqual([false, 2, 1]);
});

test("deleting a branch closes the PRs based on it", async () => {
  const { repo, pr, rest } = setup();
  const next = repo.openPr({ base: "feature" });
  pr.merge();
  expect((await rest("DELETE", "/git/refs/heads/feature")).status).toBe(204);
  expect(next.state).toBe("closed");
});

test.each([
  ["one commit", {}, {}, [], "Oil it (#2)\n\nIt squeaked."],
  ["two commits", {}, {}, ["Wipe it"], "Gears (#2)\n\n* Oil it\n\nIt squeaked.\n\n* Wipe it"],
  ["the description", { squashTitle: "PR_TITLE", squashMessage: "PR_BODY" }, {}, [], "Gears (#2)\n\nThey turn."],
  ["a blank message", { squashTitle: "PR_TITLE", squashMessage: "BLANK" }, {}, [], "Gears (#2)"],
  ["an empty message that was sent", {}, { commit_title: "Mine", commit_message: "" }, [], "Mine"],
])("a squash follows the repository's settings for what is not sent: %s", async (_, settings, sent, more, message) => {
  const { sim, repo, rest } = setup();
  Object.assign(repo.settings, settings);
  const pr = repo.openPr({ title: "Gears", body: "They turn.", message: "Oil it\n\nIt squeaked." });
  for (const message of more) pr.push({ message });
  await rest("PUT", "/pulls/2/merge", { body: { merge_method: "squash", ...sent } });
  expect(repo.branch("main").message).toBe(message);
  expect(sim.merges).toMatchObject([{ title: sent.commit_title, message: sent.commit_message }]);
});
