import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { GitHub } from "../../runtime/github/api/client.ts";
import { endpointsAt } from "../../runtime/github/api/endpoints.ts";
import { routineEvents } from "../../runtime/github/event/event.ts";
import { routine } from "../support/cli.ts";
import { session } from "../support/session.ts";
import { commented, LAND, ownJob, pullRequest, runner, SCHEDULE, sampleProject } from "./runner.ts";

const NEXT = { routine: "pr-next" };

const forkRun = (pr, listed = []) => ({
  name: "workflow_run",
  payload: {
    action: "completed",
    workflow_run: {
      head_sha: pr.sha,
      head_branch: pr.head,
      head_repository: { id: pr.origin.repo.id, full_name: pr.origin.repo.fullName },
      pull_requests: listed,
    },
  },
});

const listing = (pr) => ({
  number: pr.number,
  base: { repo: { id: pr.repo.id } },
  head: { repo: { id: pr.origin.repo.id } },
});

describe("finding the PR", () => {
  const checkEvent = (name) => (pr) => ({ name, payload: { [name]: { head_sha: pr.sha, pull_requests: [] } } });
  test.each([
    ["pull_request", (pr) => pullRequest(pr)],
    ["pull_request_target", (pr) => pullRequest(pr, "pull_request_target")],
    ["pull_request_review", (pr) => pullRequest(pr, "pull_request_review")],
    ["pull_request_review_comment", (pr) => pullRequest(pr, "pull_request_review_comment")],
    ["issue_comment", (pr) => commented(pr, "stranger")],
    ["check_run", checkEvent("check_run")],
    ["check_suite", checkEvent("check_suite")],
    ["workflow_run", forkRun],
    ["status", (pr) => ({ name: "status", payload: { sha: pr.sha } })],
  ])("%s finds a fork's PR, with no checkout", async (_name, eventOf) => {
    const { step, greenPr, sim } = await runner();
    greenPr();
    const { code, outputs, commands } = await step(eventOf(greenPr({ fork: "mona/widgets" })), NEXT);
    expect(outputs).toMatchObject({ pr: "2", "exit-code": "0", status: "ok", "merge-commit": "" });
    expect(JSON.parse(outputs.json).prs).toMatchObject([{ number: 2, action: "ready_to_merge" }]);
    expect([code, commands, sim.writes]).toEqual([0, [], []]);
  });

  test("a push finds its branch's PR, and not a fork's of the same name", async () => {
    const { step, greenPr } = await runner();
    greenPr({ fork: "mona/widgets", head: "fix/gears" });
    const push = (ref) => step({ name: "push", payload: { ref } }, NEXT);
    expect((await push("refs/heads/fix/gears")).outputs.pr).toBe("");
    greenPr({ head: "fix/gears" });
    expect((await push("refs/heads/fix/gears")).outputs.pr).toBe("2");
    expect((await push("refs/tags/fix/gears")).outputs.pr).toBe("");
  });

  test("a fork's workflow run lands only the PR with its commit, branch and repository", async () => {
    const { step, greenPr, sim } = await runner();
    const namesake = greenPr({ head: "fix" });
    const pr = greenPr({ fork: "mona/widgets", head: "fix" });
    greenPr({ fork: "copycat/widgets", head: "fix" }).headCommit = pr.headCommit;
    greenPr({ fork: "mona/widgets", head: "other" }).headCommit = pr.headCommit;
    const { outputs } = await step(forkRun(pr, [listing(namesake)]), LAND);
    expect(outputs.pr).toBe("2");
    expect(sim.writes.map(({ path }) => path)).toEqual(["/repos/acme/widgets/pulls/2/merge"]);
  });

  test("a workflow on pull_request_target still lands a fork's PR, beside its own running job", async () => {
    const { step, greenPr } = await runner();
    const pr = greenPr({ fork: "mona/widgets" });
    const job = ownJob(pr, "land", { event: "pull_request_target" });
    expect([(await step(pullRequest(pr, "pull_request_target"), LAND, { job })).code, pr.state]).toEqual([0, "merged"]);
  });

  test("a run that a review started finds the fork's PR, though it names the base repository as the head's", async () => {
    const { step, greenPr, repo } = await runner();
    const namesake = greenPr({ head: "fix" });
    const { name, payload } = forkRun(greenPr({ fork: "mona/widgets", head: "fix" }), [listing(namesake)]);
    Object.assign(payload.workflow_run, {
      event: "pull_request_review",
      head_repository: { id: repo.id, full_name: repo.fullName },
    });
    expect((await step({ name, payload }, NEXT)).outputs.pr).toBe("2");
  });

  test("a fork's workflow run for a commit that has been replaced is a stated skip", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr({ fork: "mona/widgets" });
    const event = forkRun(pr);
    pr.push();
    pr.check("test");
    const { code, log } = await step(event, LAND);
    expect([code, sim.writes]).toEqual([0, []]);
    expect(log).toContain("skipped: the workflow_run event is about no PR");
  });

  test("a PR past the first hundred is found by its commit", async () => {
    const { step, greenPr } = await runner();
    const last = Array.from({ length: 120 }, () => greenPr()).at(-1);
    expect((await step({ name: "status", payload: { sha: last.sha } }, NEXT)).outputs.pr).toBe("120");
  });

  test("when GitHub will not say which PR it is, the step fails and does not skip", async () => {
    const { step, greenPr, sim } = await runner();
    sim.fault({ respond: { status: 403, body: { message: "Resource not accessible by integration" } } });
    const { code, outputs } = await step({ name: "status", payload: { sha: greenPr().sha } }, LAND);
    expect([code, outputs.status, sim.writes]).toEqual([1, "remote", []]);
  });
});

describe("an event about several PRs", () => {
  test("each is run alone, and the worst exit code wins", async () => {
    const { step, greenPr } = await runner();
    const prs = [greenPr(), greenPr(), greenPr()];
    prs[1].check("lint", "failure");
    prs[2].check("lint", "in_progress");
    const { code, outputs, summary, log, commands } = await step(forkRun(prs[0], prs.map(listing)), NEXT);
    expect([code, outputs["exit-code"], outputs.status, outputs.pr]).toEqual([1, "10", "act", "2"]);
    expect(outputs.text.match(/^1 PR: .*/gm)).toEqual([
      "1 PR: 1 done (#1)",
      "1 PR: 1 to act on (#2)",
      "1 PR: 1 waiting (#3)",
    ]);
    expect(summary.match(/<h2>.*/g)).toHaveLength(3);
    expect(log).toContain("pr-next on #3:");
    expect(commands.filter(({ name }) => name === "error")).toHaveLength(1);
  });

  test("one that cannot land does not stop the next", async () => {
    const { step, greenPr, sim } = await runner();
    const prs = [greenPr({ draft: true }), greenPr()];
    const { code, outputs } = await step(forkRun(prs[0], prs.map(listing)), LAND);
    expect([code, outputs.status]).toEqual([0, "waiting"]);
    expect(sim.merges).toMatchObject([{ sha: prs[1].sha }]);
    expect(outputs["merge-commit"]).toBe(prs[1].merged.commit.sha);
  });
});

describe("an event about no PR", () => {
  test.each([LAND, NEXT, { routine: "sweep" }])("$routine skips, says so and asks GitHub nothing", async (inputs) => {
    const { step, greenPr, sim } = await runner();
    greenPr();
    const { code, outputs, summary } = await step(SCHEDULE, inputs);
    expect(outputs).toMatchObject({ pr: "", text: "skipped: the schedule event is about no PR" });
    expect(summary).toContain(outputs.text);
    expect([code, sim.requests]).toEqual([0, []]);
  });

  test("ship-check reports the tests alone", async () => {
    const { step, workspace } = await runner();
    sampleProject("passing", workspace);
    const { code, outputs } = await step({ name: "merge_group", payload: {} });
    expect([code, outputs.text]).toEqual([0, "tests passed: npm test\nno PR for this merge_group event"]);
  });

  test("a routine of one's own runs once, and joue.event holds the event", async () => {
    const { step, publish } = await runner();
    publish("echo", routine("return joue.event"));
    const payload = { action: "opened", issue: { number: 7, title: "Gears slip" } };
    const { outputs } = await step({ name: "issues", payload }, { routine: "echo" });
    const event = JSON.parse(outputs.json);
    expect(event).toMatchObject({ kind: "github", name: "issues", action: "opened", repo: "acme/widgets", payload });
    expect(event).not.toHaveProperty("pr");
  });
});

describe("GitHub's example payloads", () => {
  const definitions = createRequire(import.meta.url)("@octokit/webhooks-examples");
  const examplesOf = (name) => definitions.find((definition) => definition.name === name).examples;

  /** Every repository's open PRs. Those that share only part of a head with an example must not be found. */
  const world = () => {
    const { sim, clock } = session();
    const hello = sim.repo("Codertocat/Hello-World");
    hello.openPr({ number: 2, head: "changes", sha: "ec26c3e57ca3a959ca5aad62de7213c562f8c821" });
    hello.openPr({ number: 30, head: "master", sha: "6113728f27ae82c7b1a177c8d03f9e96e0adf246" });
    hello.openPr({
      number: 31,
      head: "master",
      fork: "mona/Hello-World",
      sha: examplesOf("check_suite")[4].check_suite.head_sha,
    });
    hello.openPr({ number: 32, head: "simple-tag" });
    hello.openPr({
      number: 33,
      head: "main",
      fork: "mona/Hello-World",
      sha: examplesOf("workflow_run")[0].workflow_run.head_sha,
    });
    const octo = sim.repo("octo-org/octo-repo");
    octo.openPr({ number: 2, head: "changes" });
    octo.openPr({ number: 40, head: "master", sha: examplesOf("workflow_run")[1].workflow_run.head_sha });
    sim.repo("github/hello-world").openPr({ number: 50 });
    const { signal } = new AbortController();
    const credentials = { token: async () => "token", rejected: async () => {} };
    const endpoints = endpointsAt("http://127.0.0.1");
    return new GitHub({ endpoints, credentials, transport: sim.transport, clock, signal, note() {} });
  };

  // Read off each example, in order, against the PRs above.
  const none = undefined;
  const EXPECTED = {
    pull_request: Array(29).fill(2),
    pull_request_target: Array(29).fill(2),
    // The second is of #2 by its number and its repository, with links left over from another.
    pull_request_review: [2, 2, 2, 2],
    pull_request_review_comment: [2, 2, 2, 2, 2],
    pull_request_review_thread: [118, 2, 2],
    // All nine are on an issue.
    issue_comment: Array(9).fill(none),
    check_run: [2, 2, 2, 2, 2, 2, 26764, none, none],
    // The second lists no PR, and its commit is the head of #2.
    check_suite: [2, 2, 2, 2, 31, 31, 31, 2, 2],
    // The first is from another fork than #33's. The third lists a #2, which is another repository's.
    workflow_run: [none, 40, 40, 40, 40],
    status: [30, 30, 30, 30],
    // Five are of a tag.
    push: [none, none, none, none, 30, 30, none],
  };

  const prsOf = async (github, name, payload) =>
    (await routineEvents(async () => github, name, payload, payload.repository?.full_name)).map(({ pr }) => pr);

  test.each(Object.entries(EXPECTED))("each of %s resolves to its PR, or to none", async (name, expected) => {
    const github = world();
    const examples = examplesOf(name.replace("_target", ""));
    const found = await Promise.all(examples.map((payload) => prsOf(github, name, payload)));
    expect(found).toEqual(expected.map((pr) => [pr]));
  });

  test("those of every other event run once, with no PR", async () => {
    const github = world();
    const found = await Promise.all(
      definitions
        .filter(({ name }) => !(name in EXPECTED))
        .flatMap(({ name, examples }) => examples.map((payload) => prsOf(github, name, payload))),
    );
    expect(found.length).toBeGreaterThan(200);
    expect(found).toEqual(found.map(() => [none]));
  });
});
