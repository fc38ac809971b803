import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { reviewedPr } from "../../bench/scenes.ts";
import { routine } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { connect } from "./agent.ts";

const setUp = async () => {
  const me = await operator({ app: false });
  const agent = await connect(me);
  const ask = (verb, input) => agent.call(`automation_${verb}`, input);
  return { ...me, agent, ask, listed: async () => (await ask("list")).result.automations };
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
}, 30_000);

test("whatever can change things starts paused, and the agent cannot resume it", async () => {
  const me = await setUp();
  const capabilities = ["github.write", "fs.write", "net", "mise.run", "agent"];
  for (const [at, each] of capabilities.entries()) me.save(`r${at}`, routine("", { capabilities: each }));
  const definitions = [
    ...capabilities.map((_, at) => ({ routine: `r${at}` })),
    { prompt: "Say hello" },
    { routine: "pr-next", report: "comment" },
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
