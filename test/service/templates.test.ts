import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, routine, write } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { needs } from "../support/tools.ts";

const DAY_MS = 86_400_000;
const REPO = "acme/widgets";
const TEMPLATES = readdirSync(join(ROOT, "routines/templates")).flatMap((file) => file.match(/(.+)\.toml$/)?.[1] ?? []);

/** `run()` runs it once by hand, with the narrowed token of an App. */
const installed = async (name, ...words) => {
  const me = await operator();
  await me.automation("install", name, ...words);
  return {
    ...me,
    run: async () => (await me.jouet("automation", "run", name, "--json")).json,
    held: async () => (await me.automation("list")).automations[0].held,
    writes: () => me.sim.writes.filter(({ path }) => path.startsWith("/repos/")),
  };
};

const definitions = ({ home }) => join(home, ".config/jouet/automations.toml");

describe("installing", () => {
  test("every template installs, passes its examples, and warns if it writes", async () => {
    const me = await operator();
    const { templates } = await me.automation("install");
    expect(templates.map(({ name }) => name)).toEqual(TEMPLATES);
    for (const { name, inputs, writes } of templates) {
      const needed = Object.entries(inputs).filter(([, input]) => input.default === undefined);
      const words = needed.map(([input, { type }]) => `--set=${input}=${type === "time" ? "2h" : REPO}`);
      const { code, stdout, stderr } = await me.jouet("automation", "install", name, ...words);
      expect(code, stderr).toBe(0);
      expect(/WRITES to GitHub, without asking\. It will/.test(stdout), stdout).toBe(writes);
    }
    const tested = await me.joue("test");
    expect(tested.code, tested.stdout).toBe(0);
    for (const name of TEMPLATES) expect(tested.stdout).toContain(`ok   ${name}:`);
    expect((await me.automation("list")).problems).toBeUndefined();
    expect(readFileSync(definitions(me), "utf8")).not.toMatch(/\{\w+\}/);
  });

  test.each([
    [["ci-wach"], 3, /did you mean `ci-watch`.*backport.*\(writes\)/s],
    [["starter"], 3, /no template `starter`/],
    [["ci-watch"], 2, /ci-watch needs OWNER\/REPO.*--set branch=/s],
    [["ci-watch", "widgets"], 2, /expected OWNER\/NAME/],
    [["pomodoro", REPO], 2, /pomodoro takes no OWNER\/REPO/],
    [["pomodoro", "--set", "every"], 2, /--set takes INPUT=VALUE/],
    [["auto-land", REPO, "--set", "method=fast"], 2, /fast/],
    [["stale-prs", REPO, "--set", "days=7", "--set", "days=9"], 2, /takes only one --set days=/],
    [["oneoff-reminder", "--set", "at=2h"], 2, /needs --set text=/],
    [["oneoff-reminder", "--set", "text=x", "--set", "at=2001-01-01T09:00Z"], 2, /has passed/],
    [["oneoff-reminder", "--set", "text=x", "--set", "at=2099-01-01T09:00"], 2, /has no time zone/],
  ])("%j is refused, and leaves nothing behind", async (words, exit, message) => {
    const me = await operator();
    const { code, stderr } = await me.jouet("automation", "install", ...words);
    expect(stderr).toMatch(message);
    expect(code).toBe(exit);
    expect([definitions(me), join(me.routines, `${words[0]}.luau`)].filter(existsSync)).toEqual([]);
  });

  test("an install that fails at its last step removes the files that it copied, and no other", async () => {
    const me = await operator();
    const fixture = join(me.routines, "fixtures/stale-prs.json");
    write(fixture, readFileSync(join(ROOT, "routines/templates/fixtures/stale-prs.json")));
    me.define("[automation.stale-prs]\nroutine = 7\n");
    const { code, stderr } = await me.jouet("automation", "install", "stale-prs", REPO);
    expect([code, stderr]).toEqual([4, expect.stringContaining("there is an automation `stale-prs` already")]);
    expect([fixture, join(me.routines, "stale-prs.luau")].filter(existsSync)).toEqual([fixture]);
  });

  test("an input that is set twice keeps both values", async () => {
    const me = await installed("stale-prs", REPO, "--set", "exempt=pinned", "--set", "exempt=on hold");
    const prs = [["pinned"], ["On Hold"], []].map((labels) => me.repo.openPr({ labels }));
    for (const pr of prs) pr.updatedAt -= 40 * DAY_MS;
    await me.run();
    expect(prs.map(({ comments }) => comments.length)).toEqual([0, 0, 1]);
    await me.automation("install", "auto-land", REPO, "--set", "label=a", "--set", "label=b");
    expect(readFileSync(definitions(me), "utf8")).toMatch(/"--label=a",\s*"--label=b".*labels = \[\s*"a",\s*"b"/s);
  });

  test("an API call's list adds to the values in the automation's args", async () => {
    const me = await installed("stale-prs", REPO);
    me.define(readFileSync(definitions(me), "utf8").replace(/cron = "[^"]*"/, "api = true, allow_args = ['exempt']"));
    const prs = [["keep-open"], ["a"], ["b"], []].map((labels) => me.repo.openPr({ labels }));
    for (const pr of prs) pr.updatedAt -= 40 * DAY_MS;
    const { token } = await me.automation("token", "generate", "stale-prs");
    const body = { args: { exempt: ["a", "b"] } };
    await (await me.serve()).call("/routines/stale-prs/trigger?wait=90s", { token, body });
    expect(prs.map(({ comments }) => comments.length)).toEqual([0, 0, 0, 1]);
  });

  test("a routine of your own with that name is neither replaced nor handed --yes", async () => {
    const me = await operator();
    const path = me.save("backport", routine("print('mine')"));
    const { code, stderr } = await me.jouet("automation", "install", "backport", REPO);
    expect([code, stderr]).toEqual([4, expect.stringContaining(`${path} exists already`)]);
    expect(readFileSync(path, "utf8")).toContain("mine");
    expect(existsSync(definitions(me))).toBe(false);
  });

  test("a second install needs its own name, shares the routine and keeps the file's comments", async () => {
    const me = await operator();
    me.define("# Mine\r\n");
    await me.automation("install", "ci-watch", REPO);
    expect((await me.jouet("automation", "install", "ci-watch", "acme/gears")).stderr).toContain("--name");
    const second = await me.automation("install", "ci-watch", "acme/gears", "--name", "gears", "--notify", "CHAT");
    expect(second).toMatchObject({ name: "gears", routine: "ci-watch", files: [] });
    expect(readFileSync(definitions(me), "utf8")).toMatch(/^# Mine\r\n.*acme\/widgets.*acme\/gears.*notify = "CHAT"/s);
  });
});

describe("templates that only tell", () => {
  test("ci-watch speaks when main turns red and when it recovers, and not in between", async () => {
    const { repo, run } = await installed("ci-watch", REPO);
    const build = (state) =>
      repo.commit().checks.workflowRun({ event: "push" }, { repo, branch: "main" }).job("test", state);
    build("success");
    repo.openPr({ fork: "mona/widgets", head: "main" }).workflowRun().job("test", "failure");
    expect((await run()).status).toBe("silent");
    build("failure");
    expect(await run()).toMatchObject({ status: "act", output: expect.stringContaining("CI is failing on main") });
    build("cancelled");
    expect((await run()).status).toBe("silent");
    build("success");
    expect((await run()).output).toContain("CI passes again on main");
  });

  test("pr-babysitter follows one person's PR to its merge", async () => {
    const { repo, run } = await installed("pr-babysitter", REPO, "--set", "author=mona");
    repo.openPr({ title: "Someone else's" });
    const pr = repo.openPr({ title: "Add a gear", author: "mona" });
    const [lint, tests] = [pr.check("lint", "in_progress"), pr.check("test", "in_progress")];
    expect((await run()).output).toBe(`${pr.ref} Add a gear: Checks are running\n  ${pr.url}\n`);
    lint.finish("success");
    expect((await run()).status).toBe("silent");
    tests.finish("failure");
    expect(await run()).toMatchObject({ status: "act", output: expect.stringContaining("1 failing: test") });
    pr.merge();
    expect((await run()).output).toContain("Add a gear: Merged");
    expect((await run()).status).toBe("silent");
  });

  test("morning-cron sorts the open PRs, and tells a merge once", async () => {
    const { repo, run } = await installed("morning-cron", REPO, "--set", "timezone=Europe/Paris");
    const done = repo.openPr({ title: "Done" });
    done.merge();
    done.closedAt -= 60_000;
    repo.openPr({ title: "Red" }).check("test", "failure");
    repo.openPr({ title: "Green" }).check("test");
    repo.openPr({ title: "Draft", draft: true });
    expect((await run()).output).toMatch(/1 merged, 2 open\nReady.*#3 Green.*Needs work.*#2 Red.*Merged.*#1 Done/s);
    expect((await run()).output).toContain("0 merged, 2 open");
  });

  test("deploy-watch passes over the last deployment, follows the next, and stops when it is live", async () => {
    const { repo, run, held } = await installed("deploy-watch", REPO);
    repo.deploy({ state: "success" });
    expect((await run()).status).toBe("silent");
    const deployment = repo.deploy({ state: "in_progress" });
    repo.deploy({ environment: "staging", state: "failure" });
    expect((await run()).output).toMatch(/^production: main \(\w{7}\): in_progress/);
    expect((await run()).status).toBe("silent");
    expect(await held()).toBeUndefined();
    deployment.status("success", { environmentUrl: "https://widgets.example.com" });
    expect((await run()).output).toContain("success\n  https://widgets.example.com");
    expect(await held()).toContain("joue.stop()");
  });

  needs("make")("test-guardian runs the tests of the folder that it was installed in, until they pass", async () => {
    const { cwd, run, held } = await installed("test-guardian");
    write(join(cwd, "Makefile"), "test:\n\t@cat fixed\n");
    expect(await run()).toMatchObject({ status: "waiting", output: expect.stringContaining("make test fails") });
    expect((await run()).status).toBe("silent");
    write(join(cwd, "fixed"), "");
    expect((await run()).output).toBe("make test passes, on try 3\n");
    expect(await held()).toContain("joue.stop()");
  });

  test("api-webhook answers a call with its text and the PR's next step", async () => {
    const { repo, serve, automation } = await installed("api-webhook", REPO);
    repo.openPr().check("test", "failure");
    const { token } = await automation("token", "generate", "api-webhook");
    const body = { text: "The preview is up", args: { pr: 1 } };
    const { json } = await (await serve()).call("/routines/api-webhook/trigger?wait=90s", { token, body });
    expect(json.json).toMatchObject({ text: "The preview is up", pr: 1, next: { action: "checks_failing" } });
  });

  test("oneoff-reminder says its text at its time, whatever is in it", async () => {
    const text = '--call "Mona" {name} $& \\ at 5\n[automation.other]';
    const { serve, runs } = await installed("oneoff-reminder", "--set", "at=in 2s", "--set", `text=${text}`);
    await serve();
    await eventually(async () =>
      expect(await runs()).toMatchObject([{ trigger: "at", output: `Reminder: ${text}\n` }]),
    );
  });

  test("pomodoro counts its rounds and ends", async () => {
    const { run, held } = await installed("pomodoro", "--set", "rounds=2");
    expect((await run()).output).toContain("Round 1 of 2");
    expect((await run()).output).toContain("and so is the session");
    expect(await held()).toContain("joue.stop()");
  });
});

describe("templates that write", () => {
  test("auto-land merges the labelled PR when it goes green, and no other", async () => {
    const { repo, sim, serve, runs } = await installed("auto-land", REPO);
    repo.openPr().check("test");
    repo.openPr({ labels: ["automerge"] }).check("test", "failure");
    const pr = repo.openPr({ labels: ["automerge"] });
    const job = pr.check("test", "in_progress");
    await serve();
    const said = async () => (await runs()).map(({ output }) => output).join("");
    await eventually(async () => expect(await said()).toContain("#2: not ready: 1 failing: test"));
    expect(sim.merges).toEqual([]);
    job.finish("success");
    await eventually(async () => expect(await said()).toContain("#3: merged"));
    expect(sim.merges).toMatchObject([{ sha: pr.sha, method: "squash" }]);
  });

  test("stale-prs warns, forgives a PR that wakes, and closes only one that ignored its warning", async () => {
    const { repo, run, writes } = await installed("stale-prs", REPO, "--set", "close_after=14");
    const prs = [[], [], ["Keep-Open"], ["stale"]].map((labels) => repo.openPr({ labels }));
    const pass = (days) => {
      for (const pr of prs) {
        pr.updatedAt -= days * DAY_MS;
        for (const comment of pr.comments) comment.createdAt -= days * DAY_MS;
      }
    };
    pass(29);
    expect((await run()).status).toBe("silent");
    pass(2);
    await run();
    const [ignored, woken] = prs;
    expect(ignored.comments).toMatchObject([{ body: expect.stringContaining("closed in 14 days") }]);
    pass(13);
    expect((await run()).status).toBe("silent");
    pass(2);
    woken.comment("Still on it");
    await run();
    expect(prs.map(({ state, labels }) => `${state} ${labels}`)).toEqual([
      "closed stale",
      "open ",
      "open Keep-Open",
      "open stale",
    ]);
    expect(writes()).toHaveLength(6);
  });

  test("rerun-flaky tries a current failure once, and leaves pushes, forks, candidates and old heads alone", async () => {
    const { repo, run, writes } = await installed("rerun-flaky", REPO);
    const failed = (pr, options) => pr.workflowRun(options).job("e2e", "failure").suite.workflowRun;
    const [flaky, broken] = [failed(repo.openPr()), failed(repo.openPr())];
    failed(repo.openPr(), { event: "push" });
    failed(repo.openPr({ fork: "mona/widgets" }));
    failed(repo.openPr({ head: "jouet/queue/main/0123456789ab" }));
    const moved = repo.openPr();
    failed(moved);
    moved.push();

    await run();
    expect((await run()).status).toBe("silent");
    flaky.finish("success");
    broken.finish("failure");
    expect((await run()).output).toMatch(/^CI on #2 failed again.*\nCI on #1 was flaky/);
    expect((await run()).status).toBe("silent");
    expect(writes().map(({ path }) => path)).toEqual(
      [broken, flaky].map(({ id }) => `/repos/${REPO}/actions/runs/${id}/rerun-failed-jobs`),
    );
  });
});

describe("backport", () => {
  /** A fix of two commits to `main`, which has moved on since `release` left it. */
  const released = async () => {
    const me = await installed("backport", REPO);
    const { repo } = me;
    repo.commit({ files: { "gear.txt": "broken", version: "1" } });
    repo.commit({ branch: "release", files: { version: "1.1" } });
    repo.commit({ files: { "feature.txt": "new" } });
    const pr = repo.openPr({ title: "Mend the gear", labels: ["backport release"], files: { "gear.txt": "mended" } });
    pr.push({ files: { "gear.test": "added" } });
    write(join(me.cwd, "event.json"), {
      action: "closed",
      pull_request: { number: 1 },
      repository: { full_name: REPO },
    });
    const byHand = () => me.joue("backport", "--yes", "--event", "event.json", { env: { JOUET_GITHUB_TOKEN: "mine" } });
    return { ...me, pr, byHand };
  };
  const PICKED = { "gear.txt": "mended", "gear.test": "added", version: "1.1" };

  const MERGES = {
    squash: ({ pr }) => pr.merge(),
    merge: ({ pr }) => pr.merge({ method: "merge" }),
    // The simulator's own rebase makes one commit, where GitHub's keeps each.
    rebase({ pr, repo }) {
      pr.merge();
      pr.merged.commit = repo.moveBranch("main", pr.headCommit);
    },
  };

  test.each(Object.keys(MERGES))("after a %s it copies the whole change and nothing else, once", async (method) => {
    const me = await released();
    const { repo, byHand, writes } = me;
    const tip = repo.branch("release");
    MERGES[method](me);
    expect(await byHand()).toMatchObject({ code: 0, stdout: `#1 to release: opened ${repo.url}/pull/2\n` });
    const copy = repo.findPr(2);
    expect(Object.fromEntries(copy.headCommit.tree)).toEqual(PICKED);
    expect([copy.base, copy.commits[0].parents.map(({ sha }) => sha)]).toEqual(["release", [tip.sha]]);
    expect([...repo.branches.keys()]).toEqual(["main", "release", "feature-1", "backport/1-to-release"]);
    expect(writes().filter(({ method }) => method === "PATCH")).toEqual([]);

    const before = writes().length;
    expect(await byHand()).toMatchObject({ code: 0, stdout: "" });
    expect(writes()).toHaveLength(before);
  });

  test("the service backports a PR when it is merged, and not one that is only closed", async () => {
    const { repo, pr, serve } = await released();
    await serve();
    repo.openPr({ labels: ["backport release"] }).close();
    pr.merge();
    await eventually(() => expect(repo.openPrs.map(({ title }) => title)).toEqual(["[release] Mend the gear"]));
    expect(Object.fromEntries(repo.openPrs[0].headCommit.tree)).toEqual(PICKED);
  });

  test("with only a token and no webhook, polling finds the merge", async () => {
    const me = await released();
    Object.assign(me.env, { APP_ID: "", PRIVATE_KEY: "", WEBHOOK_SECRET: "", JOUET_GITHUB_TOKEN: "mine" });
    me.app.muted = true;
    me.define(readFileSync(definitions(me), "utf8").replace('"5m"', '"1s"'));
    await me.serve();
    await eventually(() => expect(me.sim.requests.filter(({ status }) => status === 304)).not.toEqual([]));
    me.pr.merge();
    await eventually(() => expect(me.repo.openPrs.map(({ title }) => title)).toEqual(["[release] Mend the gear"]));
  });

  test("a conflict opens nothing, leaves no branch, and is told on the PR once", async () => {
    const { repo, pr, byHand } = await released();
    repo.commit({ branch: "release", files: { "gear.txt": "patched another way" } });
    pr.merge();
    for (const _ of [1, 2])
      expect(await byHand()).toMatchObject({
        code: 10,
        stdout: expect.stringContaining("not backported: it conflicts"),
      });
    expect(pr.comments).toMatchObject([{ body: expect.stringContaining("git cherry-pick") }]);
    expect([...repo.branches.keys()]).toEqual(["main", "release", "feature-1"]);
  });

  test("someone's branch of the same name, or a label that names no branch, gets no write", async () => {
    const { repo, pr, byHand, writes } = await released();
    repo.commit({ branch: "backport/1-to-release" });
    pr.label("backport relaese").label("backport ../../pulls").merge();
    const { code, stdout } = await byHand();
    expect(stdout).toMatch(/exists and has no PR.*\n.*no such branch\n.*no such branch/);
    expect([code, writes()]).toEqual([10, []]);
  });
});
