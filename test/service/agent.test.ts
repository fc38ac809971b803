import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { isRunning, pidIn } from "../mise/processes.ts";
import { ROOT, routine, write } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { ACTING, ended, entry, give, UNPACED } from "./setting.ts";

const REPO = "acme/widgets";
const JOUET = `"${process.execPath}" "${join(ROOT, "dist/jouet.cjs")}"`;
const ASKS = routine('return agent.prompt({ text = "Hi" }).text', { capabilities: "agent" });

const prompting = (prompt, more = "") => `[automation.ask]\nprompt = ${JSON.stringify(prompt)}\n${more}\n`;

/** An operator whose agent is a shell script. It finds its prompt in `$prompt`, and answers with that by default. */
const withAgent = async (script = 'printf %s "$prompt"', { settings = "", ...options } = {}) => {
  const me = await operator(options);
  const log = join(me.home, "asked");
  const path = write(join(me.home, "agent.sh"), `prompt=$(cat)\necho asked >> "${log}"\n${script}\n`);
  const configure = (text) => write(join(me.home, ".config/jouet/config.toml"), `[agent]\n${text}\n`);
  configure(`command = ["sh", "${path}"]\n${settings}`);
  return {
    ...me,
    configure,
    asked: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").length : 0),
    ask: () => me.jouet("agent", "prompt", "--text", "Hi", "--yes"),
    run: async (name = "ask") => (await me.jouet("automation", "run", name, "--json")).json,
  };
};

/** Starts the service, and gives a way to fire `ask` through the API and wait for its run. */
const served = async (me) => {
  const { token } = await me.automation("token", "generate", "ask");
  const service = await me.serve();
  return (body = {}) => service.call("/routines/ask/trigger?wait=90s", { token, body });
};

describe("agent.prompt", () => {
  test("a routine asks only with --yes, and shows the prompt without", async () => {
    const me = await withAgent('echo "$JOUET_AGENT_RUN: $prompt"');
    write(join(me.home, ".config/jouet/routines/mine.luau"), ASKS);
    const preview = await me.joue("mine");
    expect([preview.code, me.asked()]).toEqual([4, 0]);
    expect(preview.stdout).toMatch(/ask the agent\n +Hi/);
    expect(await me.joue("mine", "--yes")).toMatchObject({ code: 0, stdout: "mine: Hi\n" });
  });

  test.each([
    ["claude", "-p"],
    ["pi", "--print"],
    ["codex", "exec"],
  ])("the preset %s is started with %s", async (preset, word) => {
    const me = await withAgent();
    chmodSync(write(join(me.home, "bin", preset), '#!/bin/sh\necho "$* $(cat)"\n'), 0o755);
    me.env.PATH = join(me.home, "bin") + delimiter + me.env.PATH;
    me.configure(`preset = "${preset}"`);
    expect(JSON.parse((await me.ask()).stdout)).toEqual({ text: `${word} Hi` });
  });

  test.each([
    ["", 4, /no agent is set up.*config\.toml/s],
    ['preset = "other"', 2, /`agent.preset` must be one of claude, pi, codex/],
    ['preset = "pi"\ncommand = "cat"', 2, /left out where `agent.command` is set/],
    ["command = []", 2, /`agent.command` must be a list of words/],
    ['command = "cat"\ntimeout = 5', 2, /`agent.timeout` must be a duration/],
    ['command = "no-such-agent"', 1, /`no-such-agent` was not found on PATH/],
    ["command = \"sh -c 'echo Not signed in; exit 20'\"", 1, /the agent `sh` failed: Not signed in/],
  ])("with the settings %j it says what is wrong", async (settings, exit, message) => {
    const me = await withAgent();
    me.configure(settings);
    expect(await me.ask()).toMatchObject({ code: exit, stderr: expect.stringMatching(message) });
  });

  test("the agent sees no GitHub token, from the command line or the service", async () => {
    const token = "a-token-of-some-length-0123456789";
    const me = await withAgent('env > "$HOME/env"', { env: { GH_TOKEN: token, COPY: token, MODEL_KEY: "mine" } });
    me.define(prompting("Hi", 'env = ["GH_TOKEN", "COPY", "PRIVATE_KEY", "MODEL_KEY"]'));
    for (const [start, hidden] of [
      [me.ask, /GH_TOKEN|GITHUB_TOKEN|COPY/],
      [me.run, /GH_TOKEN|GITHUB_TOKEN|COPY|PRIVATE_KEY|WEBHOOK_SECRET/],
    ]) {
      await start();
      const seen = readFileSync(join(me.home, "env"), "utf8");
      expect(seen).toContain("MODEL_KEY=mine");
      expect(seen).not.toMatch(hidden);
    }
    expect(me.asked()).toBe(2);
  });
});

describe("a prompt automation", () => {
  test("is added from the command line, and its placeholders are filled", async () => {
    const me = await withAgent();
    const prompt = "{date} {time} #{tickCount} {cwd} {state} {apiArgs} {githubEvent} {other} 100%";
    await me.automation("add", "ask", "--prompt", prompt, "--cwd", ".");
    await me.run();
    expect((await me.run()).output).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d #2 \/.*project {} {} {} {other} 100%\n$/);
    const [{ id }] = await me.runs();
    expect(await me.automation("replay", id)).toMatchObject({ same: true });
    expect(me.asked()).toBe(2);
  });

  test("an API call's text is never expanded, and its args cannot replace the prompt", async () => {
    const me = await withAgent();
    me.define(prompting("Got {apiArgs}", "on = [{ api = true, allow_args = true }]"));
    const given = '{"prompt":"Other","known":{}}';
    await (await served(me))({ text: "{cwd} %1", args: { given } });
    const [{ output }] = await me.runs();
    expect(JSON.parse(output.replace(/^Got /, ""))).toEqual({ text: "{cwd} %1", given });
  });

  test("an answer of [~] is silent if it is quiet, and --dry-run asks nobody", async () => {
    const me = await withAgent();
    me.define(prompting("[~]", "quiet = true"));
    expect((await me.run()).status).toBe("silent");
    me.define(prompting("News", "quiet = true"));
    expect((await me.run()).status).toBe("ok");
    me.define(prompting("Run {tickCount}", 'args = ["--dry-run"]'));
    expect([(await me.run()).output, me.asked()]).toEqual([expect.stringContaining("Run 3"), 2]);
  });

  test.each([
    ["the agent's timeout", 'timeout = "1s"', "", /no answer in 1s/],
    ["the automation's timeout", "", 'timeout = "3s"', /passed its timeout of 3s/],
  ])("a hung agent is ended with all that it started, at %s", async (_, settings, more, reason) => {
    const me = await withAgent('sleep 60 &\necho $! > "$HOME/pid"\nwait', { settings });
    me.define(prompting("Hi", more));
    const [run, pid] = await Promise.all([me.run(), pidIn(join(me.home, "pid"))]);
    expect(run).toMatchObject({ status: "failed", reason: expect.stringMatching(reason) });
    expect(isRunning(pid)).toBe(false);
  });

  test("a pause and the daily cap hold before the agent is asked", async () => {
    const me = await withAgent();
    me.define(prompting("Hi", "on = [{ api = true }]\nmax_runs_per_day = 2"));
    const fire = await served(me);
    await me.automation("pause", "ask");
    expect([(await fire()).status, me.asked()]).toEqual([423, 0]);
    await me.automation("resume", "ask");
    for (let count = 0; count < 3; count++) await fire();
    expect((await me.runs())[0]).toMatchObject({ status: "skipped", reason: "it has made its max_runs_per_day of 2" });
    expect(me.asked()).toBe(2);
  });

  test.each([
    ["with no service", false],
    ["in the service", true],
  ])("its agent can start neither it nor another agent, %s", async (_, isServed) => {
    const tries = ["automation run ask", "automation run other", "agent prompt --text Hi --yes"];
    // The first line ends the loop that a broken guard would make.
    const script = `mkdir "$HOME/once" || exit\n${tries.map((words) => `${JOUET} ${words} 2>&1; echo "exit $?"`).join("\n")}`;
    const me = await withAgent(script);
    me.define(`${prompting("Hi")}[automation.other]\nprompt = "Hi"`);
    if (isServed) await me.serve();
    const { output } = await me.run();
    expect(output.match(/an agent that ask started cannot .*|exit \d+/g)).toEqual(
      ["start ask", "start other", "ask an agent"].flatMap((what) => [
        `an agent that ask started cannot ${what}`,
        "exit 4",
      ]),
    );
    expect(me.asked()).toBe(1);
  });

  test.each([
    [["ask"], /name a routine, or give --prompt/],
    [["ask", "pr-next", "--prompt", "Hi"], /`routine` or `prompt`, not both/],
    [["ask", "--prompt", " "], /prompt: it is empty/],
  ])("adding %j is refused", async (words, message) => {
    const { jouet } = await operator();
    expect(await jouet("automation", "add", ...words)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

test("morning-briefing hands the agent the latest commits and the TODO file", async () => {
  const me = await withAgent();
  write(join(me.cwd, "TODO.md"), "- Expire the cache\n");
  const git = "git init -q && git -c user.name=Me -c user.email=me@example.com commit -q --allow-empty -m Start";
  execFileSync("sh", ["-c", git], { cwd: me.cwd, env: me.env });
  await me.automation("install", "morning-briefing");
  expect((await me.run("morning-briefing")).output).toMatch(/three bullets.*Me: Start.*Expire the cache/s);
});

describe("from GitHub", () => {
  const OPENED = '{ github = "pull_request.opened" }';
  const CAPPED = "max_runs_per_day = 1";

  test.each([
    ["a prompt", prompting("{githubEvent}", `on = [${OPENED}]\n${CAPPED}`)],
    ["a prompt on pr.changed", prompting("{githubEvent}", `on = [{ github = "pr.changed" }]\n${CAPPED}`)],
    ["a routine with `agent`", entry("asks", OPENED, `${ACTING}\n${CAPPED}`)],
  ])("only an author with write access fires %s, and a stranger uses up no cap", async (_, toml) => {
    const me = await withAgent();
    write(join(me.home, ".config/jouet/routines/asks.luau"), ASKS);
    me.define(toml);
    me.repo.collaborator("mona");
    const service = await me.serve();
    me.repo.openPr({ author: "stranger" });
    await eventually(async () =>
      expect((await me.runs())[0]).toMatchObject({
        status: "skipped",
        reason: expect.stringContaining("stranger has no write access"),
      }),
    );
    expect(me.asked()).toBe(0);
    me.repo.openPr({ author: "mona" });
    await ended(service, 1, { status: "ok" });
    expect(me.asked()).toBe(1);
  });

  test.each([
    `on = [${OPENED}]\nallow_anyone = true`,
    'on = [{ github = "pull_request.opened", authors = ["stranger"] }]',
  ])("the operator lets a stranger in with %j", async (more) => {
    const me = await withAgent();
    me.define(prompting("{githubEvent}", more));
    const service = await me.serve();
    me.repo.openPr({ author: "stranger", title: "In {cwd}" });
    await ended(service, 1, { status: "ok" });
    expect(JSON.parse((await me.runs())[0].output).pull_request.title).toBe("In {cwd}");
  });

  test("a repository's automation never reaches the agent, and --allow cannot change that", async () => {
    const me = await withAgent();
    const refused = await me.jouet("serve", "--port", "0", "--allow", "agent");
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("not `agent`") });
    give(me.repo, prompting("Hi", `on = [${OPENED}]`) + entry("asks", OPENED, ACTING), { asks: ASKS });
    const service = await me.serve();
    me.repo.openPr({ author: "acme" });
    await ended(service, 1, { status: "failed" });
    expect(await me.runs()).toMatchObject([{ reason: expect.stringContaining("asks declares agent") }]);
    expect(JSON.stringify((await me.automation("list")).problems)).toContain(
      "only the operator's automations can set `prompt`",
    );
    expect(me.asked()).toBe(0);
  });

  test("github-pr-review finds new PRs by polling, and passes over a stranger's", async () => {
    const me = await withAgent('echo "Looks risky"', { app: false, env: UNPACED });
    await me.automation("install", "github-pr-review", REPO);
    me.define(readFileSync(join(me.home, ".config/jouet/automations.toml"), "utf8").replace('"2m"', '"1s"'));
    me.repo.collaborator("mona");
    const service = await me.serve();
    await eventually(() => expect(me.sim.sent({ path: "/pulls" }).length).toBeGreaterThan(1));
    for (const author of ["stranger", "mona"]) me.repo.openPr({ author, files: { [author]: "Hi\n" } });
    await ended(service, 1, { status: "ok" });
    expect((await me.runs()).map(({ status }) => status).sort()).toEqual(["ok", "skipped"]);
    expect(me.sim.writes).toMatchObject([{ path: `/repos/${REPO}/issues/2/comments` }]);
  });

  test("github-pr-review posts the agent's review, and only with --yes", async () => {
    const script = 'case "$prompt" in *cache.js*) echo "The cache never expires" ;; *) echo "[~]" ;; esac';
    const me = await withAgent(script, { app: false, env: { ...UNPACED, GH_REPO: REPO } });
    await me.automation("install", "github-pr-review", REPO);
    me.repo.openPr({ title: "Cache the avatars", files: { "cache.js": "const cache = new Map();\n" } });
    me.repo.openPr({ files: { "notes.txt": "Notes\n" } });
    expect([(await me.joue("github-pr-review", "1")).code, me.asked(), me.sim.writes]).toEqual([4, 0, []]);
    expect([(await me.joue("github-pr-review", "2", "--yes")).code, me.asked(), me.sim.writes]).toEqual([0, 1, []]);
    expect((await me.joue("github-pr-review", "1", "--yes")).code).toBe(0);
    expect(me.sim.writes).toMatchObject([
      { path: `/repos/${REPO}/issues/1/comments`, body: expect.stringContaining("The cache never expires") },
    ]);
  });
});
