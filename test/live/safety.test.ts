import { expect, test } from "vitest";
import { Simulator } from "../../fixtures/github/index.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { leftovers, NOTHING_OPTIONAL, runLive, scratchRepository } from "../support/live.ts";
import { inspect } from "./inspect.ts";
import { Pacer } from "./pacing.ts";
import { readSettings } from "./settings.ts";
import { Target } from "./target.ts";

const NEVER = new AbortController().signal;

test("with no settings it only says how to use it, and takes none from elsewhere", async () => {
  const { sim, env } = await scratchRepository(NOTHING_OPTIONAL);
  const url = env.JOUET_LIVE_API_URL;
  const elsewhere = {
    GITHUB_API_URL: url,
    JOUET_GITHUB_API_URL: url,
    GITHUB_TOKEN: "t",
    GITHUB_REPOSITORY: "acme/scratch",
  };
  expect(await runLive([], elsewhere)).toMatchObject({ code: 2, stdout: expect.stringMatching(/^Usage: /) });
  expect(sim.requests).toEqual([]);
});

test.each([
  [{ JOUET_LIVE_API_URL: "" }, "JOUET_LIVE_API_URL is not set"],
  [{ JOUET_LIVE_API_URL: "http://github.invalid" }, "must use https"],
  [{ JOUET_LIVE_API_URL: "https://github.invalid", JOUET_LIVE_PAUSE_MS: "0" }, "only for a simulator on loopback"],
  [{ JOUET_LIVE_REPO: "ghp_misplaced" }, /^JOUET_LIVE_REPO must be OWNER\/NAME$/],
  [{ JOUET_LIVE_FORK: "friend/scratch" }, "JOUET_LIVE_SECOND_TOKEN is not set"],
  [{ JOUET_LIVE_APP_ID: "1", JOUET_LIVE_APP_KEY_FILE: "a-misplaced-key" }, /must name a file to read \(ENOENT\)$/],
])("the settings %j are refused", (given, message) => {
  const valid = { JOUET_LIVE_API_URL: "http://127.0.0.1", JOUET_LIVE_REPO: "acme/scratch", JOUET_LIVE_TOKEN: "t" };
  expect(() => readSettings({ ...valid, ...given })).toThrow(message);
});

test("a repository that is not marked as scratch is refused before any write", async () => {
  const { sim, repo, live } = await scratchRepository(NOTHING_OPTIONAL);
  repo.topics = ["scratch"];
  expect(await live()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/not marked as scratch.*jouet-scratch/),
  });
  expect(sim.writes).toEqual([]);
});

test.each([
  ["the file src", ({ repo }) => repo.writeFile("src/main.ts", "")],
  ["the file .github/workflows/ci.yml", ({ repo }) => repo.writeFile(".github/workflows/ci.yml", "")],
  ["the branch acme:jouet-lives", ({ repo }) => repo.branch("jouet-lives")],
  ["the tag v1", ({ repo }) => repo.tags.set("v1", repo.branch("main"))],
  ["the ruleset Protect main", ({ repo }) => repo.ruleset("main", { reviews: 1 })],
  ["other work: #1", ({ repo }) => repo.openIssue().close()],
  ["other work: #1", ({ repo }) => repo.openPr({ fork: "stranger/scratch" })],
  ["that of an admin", ({ repo }) => repo.collaborator("owner", "write")],
  ["is not a fork of", ({ sim }) => Object.assign(sim.repo("friend/scratch"), { parent: null })],
])("a marked repository is refused for %s", async (message, arrange) => {
  const github = await scratchRepository();
  arrange(github);
  await expect(inspect(new Target(readSettings(github.env), NEVER))).rejects.toThrow(message);
  expect(github.sim.writes).toEqual([]);
});

test("after a write whose answer was lost it cleans up, goes on, and hides a token that GitHub repeats", async () => {
  const { sim, repo, env, live } = await scratchRepository(NOTHING_OPTIONAL);
  sim.fault({
    when: { method: "POST", path: /rulesets/ },
    respond: { status: 502, body: { message: `Bad ${env.JOUET_LIVE_TOKEN}` } },
    after: true,
  });
  const { code, stdout } = await live("missing-check", "admin");
  expect(stdout).toMatch(/^error +missing-check: .*\n +POST .*rulesets \(502\): Bad \*\*\*\nsame +admin/m);
  expect([code, sim.sent({ method: "POST", path: /rulesets/ }).length, leftovers(repo)]).toEqual([1, 1, []]);
});

test("after Ctrl-C it cleans up, though Ctrl-C comes again", async () => {
  const { sim, repo, live } = await scratchRepository(NOTHING_OPTIONAL);
  const running = live("admin", "twin-runs");
  sim.before({ method: "POST", path: /statuses/ }, () => running.child.kill("SIGINT"));
  sim.before({ method: "PATCH", path: /pulls/ }, () => running.child.kill("SIGINT"));
  expect(await running).toMatchObject({ code: 130, stdout: expect.not.stringContaining("admin") });
  expect([repo.prs.length, leftovers(repo)]).toEqual([1, []]);
});

test("what it could not remove is named, and the next run removes it", async () => {
  const { sim, repo, live } = await scratchRepository(NOTHING_OPTIONAL);
  const mend = sim.fault({ when: { method: "DELETE", path: /git\/refs/ }, respond: { status: 500 }, times: Infinity });
  const stuck = await live("failing", "draft");
  expect(stuck).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/could not clean up the branch .*failing.base/),
  });
  expect(repo.prs).toHaveLength(1);

  mend();
  const run = repo.prs[0].workflowRun({ path: ".github/workflows/jouet-live-old.yml" }).hold();
  expect((await live("draft")).code).toBe(0);
  expect([run.state, leftovers(repo)]).toEqual(["cancelled", []]);
});

test("writes are a second apart, and wait out a secondary rate limit", async () => {
  const clock = simulatedClock(0);
  const sim = new Simulator({ clock });
  sim.repo("acme/scratch");
  const { pauseMs } = readSettings({
    JOUET_LIVE_API_URL: "http://127.0.0.1",
    JOUET_LIVE_REPO: "a/b",
    JOUET_LIVE_TOKEN: "t",
  });
  const transport = new Pacer(clock, pauseMs).pace(sim.transport);
  const request = { url: "http://127.0.0.1/repos/acme/scratch/issues", headers: { authorization: "Bearer t" } };
  const post = () => transport({ ...request, method: "POST", body: '{"title":"x"}' }, NEVER);
  await post();
  await transport({ ...request, method: "GET" }, NEVER);
  await post();
  sim.fault({ respond: { status: 403, headers: { "retry-after": "30" } } });
  expect((await post()).status).toBe(201);
  expect(sim.requests.map(({ at }) => at)).toEqual([0, 0, 1000, 2000, 32_000]);
});
