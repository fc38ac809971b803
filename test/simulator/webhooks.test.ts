import { once } from "node:events";
import { createServer } from "node:http";
import { createNodeMiddleware, Probot, ProbotOctokit } from "probot";
import { expect, onTestFinished, test } from "vitest";
import { Simulator } from "../../fixtures/github/index.ts";
import { setup } from "./setup.ts";

const serve = async (handler) => {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/api/github/webhooks`;
};

const setupHook = async (options, handler = (_, response) => response.writeHead(202).end()) => {
  const context = setup();
  const app = context.sim.githubApp(options);
  const installation = app.install();
  app.deliverTo(await serve(handler));
  onTestFinished(() => app.settled());
  const names = () => app.deliveries.map(({ event, action }) => (action ? `${event}.${action}` : event)).join(" ");
  const last = (event) => JSON.parse(app.deliveries.findLast((each) => each.event === event).body);
  return { ...context, app, installation, names, last };
};

test("Probot accepts a delivery, signs in as the App and comments as its bot", async () => {
  const sim = new Simulator();
  onTestFinished(() => sim.close());
  const app = sim.githubApp();
  app.install();
  const Octokit = ProbotOctokit.defaults({ throttle: { enabled: false } });
  const probot = new Probot({
    appId: app.id,
    privateKey: app.privateKey,
    secret: app.webhookSecret,
    baseUrl: await sim.listen(),
    logLevel: "fatal",
    Octokit,
  });
  const greet = (bot) =>
    bot.on("pull_request.opened", (context) =>
      context.octokit.rest.issues.createComment(context.issue({ body: "Hi" })),
    );
  app.deliverTo(await serve(await createNodeMiddleware(greet, { probot })));
  const pr = sim.repo("acme/widgets").openPr();
  await app.settled();
  expect(app.deliveries.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(JSON.parse(app.deliveries[2].body)).toMatchObject({
    sender: { login: "jouet[bot]" },
    comment: { performed_via_github_app: { id: app.id } },
  });
  expect(await app.send("pull_request", app.payload("pull_request", "opened", pr), { secret: "wrong" })).toBe(400);
  expect(pr.comments).toHaveLength(1);
});

test("a PR's life is told in order, and its merge pushes to the base", async () => {
  const { app, installation, repo, rest, names, last } = await setupHook();
  const pr = repo.openPr({ labels: ["automerge"], draft: true, files: ["a.txt"] });
  pr.setDraft(false).edit({ title: "New" }).push();
  pr.review("approved");
  pr.thread().resolve();
  pr.workflowRun().job("test").finish();
  pr.status("ci");
  await rest("PUT", `/pulls/${pr.number}/merge`, {
    token: app.issueToken(installation).token,
    body: { merge_method: "squash" },
  });
  expect(names()).toBe(
    "push pull_request.opened pull_request.labeled pull_request.ready_for_review pull_request.edited " +
      "push pull_request.synchronize pull_request_review.submitted pull_request_review_comment.created " +
      "pull_request_review_thread.resolved check_run.created workflow_run.requested check_run.completed " +
      "check_suite.completed workflow_run.completed status pull_request.closed push",
  );
  expect(last("pull_request")).toMatchObject({ pull_request: { merged: true }, installation: { id: installation.id } });
  expect(last("check_run").check_run.pull_requests).toMatchObject([{ number: pr.number }]);
  expect(last("push")).toMatchObject({
    ref: "refs/heads/main",
    commits: [{ added: ["a.txt"] }],
    sender: { login: "jouet[bot]" },
  });
});

test("an App hears nothing while muted, of other accounts, or beyond its permissions", async () => {
  const { sim, app, repo, pr, names } = await setupHook({ permissions: { pull_requests: "read" } });
  sim.repo("rival/gadgets").openPr();
  pr.check("test");
  repo.rename("gadgets");
  app.muted = true;
  pr.close();
  app.muted = false;
  app.uninstall();
  expect(names()).toBe("repository.renamed installation.deleted");
  expect(() => app.deliverTo("http://example.invalid/hook")).toThrow("loopback");
});

test("a failed delivery waits to be asked for again, by an ID that no double can hold", async () => {
  let isUp = false;
  const { app, pr, send } = await setupHook({}, (_, response) => (isUp ? response.end() : response.destroy()));
  pr.label("a").label("b");
  await app.settled();
  isUp = true;
  const token = app.jwt();
  const first = await send("GET", "/app/hook/deliveries?per_page=1", { token });
  const second = await send("GET", /<(.+)>; rel="next"/.exec(first.headers.link)[1], { token });
  expect(second.json).toMatchObject([{ guid: app.deliveries[0].guid, status_code: 0 }]);
  expect(second.headers.link).toBeUndefined();
  const retry = async (id) => (await send("POST", `/app/hook/deliveries/${id}/attempts`, { token })).status;
  expect(await retry(second.json[0].id)).toBe(404);
  expect(await retry(/"id":(\d+)/.exec(second.body)[1])).toBe(202);
  await app.settled();
  expect(app.deliveries.slice(2)).toMatchObject([{ guid: app.deliveries[0].guid, status: 200, redelivery: true }]);
});

test("each queued PR gets a merge group, which is made again when a PR ahead of it leaves", async () => {
  const { app, repo, pr, last } = await setupHook({ events: ["merge_group"] });
  const second = repo.openPr({ files: ["second.txt"] });
  const { group } = repo.queue.add(pr);
  repo.queue.add(second);
  expect(last("merge_group").merge_group).toMatchObject({
    base_ref: "refs/heads/main",
    base_sha: group.headCommit.sha,
    head_ref: `refs/heads/gh-readonly-queue/main/pr-${second.number}-${group.headCommit.sha}`,
    head_sha: repo.branches.get(second.queueEntry.group.branch).sha,
  });
  repo.queue.eject(pr);
  expect(last("merge_group").merge_group.base_sha).toBe(repo.branch("main").sha);
  repo.queue.complete();
  expect(app.deliveries.map(({ action, body }) => JSON.parse(body).reason ?? action).join(" ")).toBe(
    "checks_requested checks_requested dequeued invalidated checks_requested merged",
  );
  expect([...repo.branches.keys()].filter((name) => name.startsWith("gh-readonly-queue/"))).toEqual([]);
});
