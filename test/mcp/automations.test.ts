import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reviewedPr } from "../../bench/scenes.ts";
import { ROOT, routine, write } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { connect } from "./agent.ts";

const setUp = async () => {
  const me = await operator({ app: false });
  const agent = await connect(me);
  const ask = (verb, input) => agent.call(`automation_${verb}`, input);
  const startSession = () =>
    execFileSync(process.execPath, [join(ROOT, "dist/jouet.cjs"), "hook", "claude", "session-start"], {
      env: me.env,
      input: JSON.stringify({ session_id: "s", cwd: me.cwd }),
      encoding: "utf8",
    });
  return { ...me, agent, ask, startSession, listed: async () => (await ask("list")).result.automations };
};

const soon = (ms = 1500) => [{ at: new Date(Date.now() + ms).toISOString() }];

test("an agent's automation that reads fires, and one that lands waits for a person", async () => {
  const me = await setUp();
  const pr = `acme/widgets#${reviewedPr(me.repo).number}`;
  await me.serve();
  const on = soon(2500);
  await me.ask("create", { name: "merge", routine: "land", args: [pr, "--yes"], on });
  await me.ask("create", { name: "look", routine: "pr-next", args: [pr], on });
  await eventually(async () =>
    expect((await me.ask("runs", { name: "look" })).result.runs).toMatchObject([
      { output: expect.stringContaining("#1") },
    ]),
  );
  expect((await me.runs("merge")).filter(({ status }) => status !== "skipped")).toEqual([]);

  await me.ask("update", { name: "merge", on: soon(3000) });
  expect((await me.ask("resume", { name: "merge" })).error.hint).toContain("jouet automation resume merge");
  await me.automation("resume", "merge");
  await eventually(async () => expect((await me.runs("merge"))[0]).toMatchObject({ exit_code: 0 }));
  expect((await me.agent.call("pr-next", { prs: [pr] })).output).toContain("merged");
});

test("whatever can change things starts paused, and the agent cannot resume it", async () => {
  const me = await setUp();
  const capabilities = ["github.write", "fs.write", "net", "mise.run", "agent"];
  for (const [at, each] of capabilities.entries()) me.save(`r${at}`, routine("", { capabilities: each }));
  const definitions = [
    ...capabilities.map((_, at) => ({ routine: `r${at}` })),
    { prompt: "Say hello" },
    { routine: "pr-next", report: "comment" },
    { routine: "pr-next", on: [{ hook: "session_shutdown" }] },
  ];
  for (const [at, definition] of definitions.entries()) {
    expect((await me.ask("create", { name: `a${at}`, ...definition })).result).toMatchObject({ paused: true });
    expect(await me.ask("resume", { name: `a${at}` })).toMatchObject({ isError: true, exit_code: 4 });
  }
  expect((await me.listed()).map(({ paused }) => paused)).toEqual(definitions.map(() => true));
});

test("an update keeps other keys and other automations, and pauses what it makes a writer", async () => {
  const me = await setUp();
  const other = '# mine\n[automation.other]\nroutine = "sweep"\n';
  const path = me.define(`[automation.a]\nroutine = "pr-next"\nargs = "--mine"\non = { every = "1h" }\n\n${other}`);
  expect((await me.ask("update", { name: "a", max_runs: 3 })).result).toMatchObject({
    paused: false,
    args: ["--mine"],
  });
  expect((await me.ask("pause", { name: "a" })).result.paused).toBe(true);
  expect((await me.ask("resume", { name: "a" })).result.paused).toBe(false);
  const before = readFileSync(path, "utf8");
  expect((await me.ask("update", { name: "a", routine: "land" })).error.message).toContain("--mine");
  expect((await me.ask("create", { name: "a", routine: "land" })).error.message).toContain("already");
  expect([readFileSync(path, "utf8"), (await me.listed()).some(({ paused }) => paused)]).toEqual([before, false]);
  expect((await me.ask("update", { name: "a", routine: "land", unset: ["args"] })).result).toMatchObject({
    paused: true,
    triggers: [expect.stringContaining("every 1h")],
  });
  await me.ask("delete", { name: "a" });
  expect(readFileSync(path, "utf8")).toBe(other);
});

test("a definition that no person resumed does not run, even once its pause is gone", async () => {
  const me = await setUp();
  me.save("poke", routine('print("ran")', { capabilities: "net" }));
  await me.serve();
  const { file } = (await me.ask("create", { name: "a", routine: "poke", on: soon(2500) })).result;
  const text = readFileSync(file, "utf8");
  await me.ask("delete", { name: "a" });
  // As a service sees it until it next reads the file.
  me.define(text);
  await eventually(async () =>
    expect(await me.runs("a")).toMatchObject([{ status: "skipped", reason: expect.stringContaining("no person") }]),
  );
});

test("an agent's automation stops when its routine starts to change things, until a person resumes it", async () => {
  const me = await setUp();
  me.save("poke", routine('print("ran")'));
  await me.ask("create", { name: "a", routine: "poke", on: [{ hook: "session_start" }] });
  await me.ask("pause", { name: "a" });
  await me.ask("resume", { name: "a" });
  expect(await me.startSession()).toContain("ran");
  me.save("poke", routine('print("sent")', { capabilities: "net" }));
  await me.startSession();
  expect((await me.runs("a"))[0]).toMatchObject({ status: "skipped", reason: expect.stringContaining("no person") });
  await me.automation("resume", "a");
  expect(await me.startSession()).toContain("sent");
});

test.each([
  ["delete", {}],
  ["update", { routine: "pr-next" }],
])("a writer that a person paused is not set going by an agent's %s", async (verb, changes) => {
  const me = await setUp();
  me.save("poke", routine('print("sent")', { capabilities: "net" }));
  const text = '[automation.a]\nroutine = "poke"\non = { hook = "session_start" }\n';
  me.define(text);
  await me.automation("pause", "a");
  await me.ask(verb, { name: "a", ...changes });
  await me.ask("resume", { name: "a" });
  // As a service sees it until it next reads the file.
  me.define(text);
  await me.startSession();
  expect(await me.runs("a")).toMatchObject([{ status: "skipped", reason: expect.stringContaining("no person") }]);
});

test("a prompt's agent keeps a note for its next run without pausing it, but cannot steer another", async () => {
  const me = await operator({ app: false, env: { JOUET_AGENT_RUN: "mine" } });
  me.define('[automation.mine]\nprompt = "{state}"\n[automation.other]\nprompt = "{state}"\n');
  const agent = await connect(me);
  for (const name of ["mine", "other"]) await agent.call("automation_set_state", { name, state: { seen: 1 } });
  expect((await me.automation("list")).automations.map(({ paused }) => paused)).toEqual([false, true]);
  const again = await agent.call("automation_set_state", { name: "mine", state: {} });
  expect(again.result.previous).toEqual({ seen: 1 });
});

test("an agent that jouet started cannot schedule another agent from the command line", async () => {
  const me = await operator({ app: false, env: { JOUET_AGENT_RUN: "mine" } });
  expect(await me.automation("add", "again", "--prompt", "Go on", "--every", "1m")).toMatchObject({ paused: true });
  const resumed = await me.jouet("automation", "resume", "again");
  expect(resumed).toMatchObject({ code: 4, stderr: expect.stringContaining("only a person") });
});

test("what is a person's to set is refused, and so is changing an automation that has it", async () => {
  const me = await setUp();
  const text = '[automation.a]\nroutine = "pr-next"\nenv = ["SECRET"]\n';
  const path = me.define(text);
  for (const key of ["env", "notify", "permissions", "allow_anyone", "whatever"]) {
    for (const verb of ["create", "update"])
      expect((await me.ask(verb, { name: "b", routine: "pr-next", [key]: "X" })).error.message).toContain(
        `no \`${key}\``,
      );
  }
  expect((await me.ask("update", { name: "a", routine: "sweep" })).error.message).toContain("only a person");
  expect((await me.ask("create", { name: "b", routine: "sweep", on: [{ cron: "often" }] })).exit_code).toBe(2);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("an agent cannot name strangers who may start an agent, but can filter a plain routine by author", async () => {
  const me = await setUp();
  me.save("asks", routine("", { capabilities: "agent" }));
  const on = [{ github: "pull_request.opened", authors: ["stranger"] }];
  for (const work of [{ prompt: "Review it" }, { routine: "asks" }])
    expect((await me.ask("create", { name: "a", on, ...work })).error.message).toContain("only a person");
  expect((await me.ask("create", { name: "a", on, routine: "pr-next" })).result.paused).toBe(false);
  expect((await me.ask("update", { name: "a", routine: "asks" })).error.message).toContain("only a person");
});

test("a plugin's routine is scheduled by its tool's name, and a relative cwd is refused", async () => {
  const me = await setUp();
  write(join(me.home, "chores/jouet-plugin.toml"), 'name = "chores"\n');
  write(join(me.home, "chores/routines/hi.luau"), routine('print("hi")', { examples: "{}" }));
  await me.jouet("plugin", "add", join(me.home, "chores"), "--yes");
  expect((await me.ask("create", { name: "a", routine: "chores__hi", cwd: "." })).error.message).toContain("absolute");
  await me.ask("create", { name: "a", routine: "chores__hi", cwd: me.cwd });
  expect((await me.automation("run", "a")).output).toBe("hi\n");
});

test("the next run gets the state that an agent set, and a writer waits for a person", async () => {
  const me = await setUp();
  me.save("show", routine("print(joue.state.get().word)"));
  me.define('[automation.a]\nroutine = "show"\nrepo = "acme/widgets"\n[automation.b]\nroutine = "land"\n');
  expect((await me.ask("set_state", { name: "a", state: { word: "x".repeat(70_000) } })).isError).toBe(true);
  await me.ask("set_state", { name: "a", state: { word: "hello" } });
  expect((await me.automation("run", "a")).output).toBe("hello\n");
  await me.ask("set_state", { name: "b", state: {} });
  expect((await me.listed()).map(({ paused }) => paused)).toEqual([false, true]);
});
