import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, routine, scratch, start, write } from "../support/cli.ts";

/** Notes each V8 flag that is set and each listener that is added to the process. A worker's flags change the tag. */
const WATCH = `
  const v8 = require("node:v8");
  const seen = { flags: [], listeners: [] };
  const [tag, setFlags] = [v8.cachedDataVersionTag(), v8.setFlagsFromString];
  v8.setFlagsFromString = (flags) => (seen.flags.push(flags), setFlags(flags));
  process.on("newListener", (name) => seen.listeners.push(String(name)));
  const report = (results) => {
    const hasSameFlags = tag === v8.cachedDataVersionTag();
    require("node:fs").writeSync(1, JSON.stringify({ results, ...seen, hasSameFlags }));
  };
  // In its first second a program restores the flags after each use, which would hide that a worker had set them.
  const started = new Promise((resolve) => setTimeout(resolve, 1100));
  const { run } = require(${JSON.stringify(join(ROOT, "dist/library.cjs"))});`;

/** Prints whether it nested about as deep as Luau allows. */
const NESTED_PCALLS =
  "local function f(n) local ok, depth = pcall(f, n + 1) return if ok then depth else n end print(f(0) > 190)";

const UNTOUCHED = { flags: [], listeners: [], hasSameFlags: true };

/** Runs `script` in a process of its own, which has to end by itself. */
const embed = async (files, script) => {
  const cwd = scratch();
  for (const [name, text] of Object.entries(files)) write(join(cwd, name), text);
  const source = `${WATCH}\nstarted.then(async () => { ${script} }).then(report);`;
  const env = { PATH: process.env.PATH, HOME: cwd, JOUET_SYSTEM_DIR: join(cwd, "system") };
  const ended = await start(process.execPath, [write(join(cwd, "host.cjs"), source)], { cwd, env });
  expect(ended).toMatchObject({ code: 0, stderr: "" });
  return ended.json;
};

test("the library starts and ends a child process without a flag or a handler in its host", async () => {
  const files = {
    "ask.luau": routine(`agent.prompt({ text = "hello" })`, { capabilities: "agent" }),
    ".config/jouet/config.toml": `[agent]\ncommand = ["sh", "-c", "touch started; sleep 60"]`,
  };
  const script = `
    const controller = new AbortController();
    const running = run("ask", ["--yes"], { routines: ".", cwd: ".", signal: controller.signal });
    while (!require("node:fs").existsSync("started")) await new Promise((resolve) => setTimeout(resolve, 20));
    controller.abort(new Error("enough"));
    return (await running).error.message;`;
  expect(await embed(files, script)).toEqual({ results: expect.stringContaining("enough"), ...UNTOUCHED });
});

test("the library rejects words that are no list, and a repository or a PR in the wrong form", async () => {
  const script = `
    const calls = [["12"], [[], { repo: "widgets" }], [[], { pr: "12" }]];
    return Promise.all(calls.map((call) => run("echo", call[0], { routines: ".", ...call[1] }).catch((error) => error.code)));`;
  const files = { "echo.luau": routine("", { usage: ['arg "[words]..."'] }) };
  expect((await embed(files, script)).results).toEqual(["usage", "usage", "usage"]);
});

test("the sandbox's limits hold once V8 has optimised the VM", async () => {
  const bodies = {
    // The loop makes the interpreter hot, and the optimiser has finished by the time that the time limit is reached.
    interrupts: "while true do end",
    time: "while true do pcall(table.move, {}, 1, 2 ^ 31 - 2, 2) end",
    memory: "pcall(string.rep, 'x', 2 ^ 29)",
    callbacks: "local function f() string.gsub('a', 'a', f) end f()",
    pcalls: NESTED_PCALLS,
  };
  const files = Object.fromEntries(Object.entries(bodies).map(([name, body]) => [`${name}.luau`, routine(body)]));
  const script = `
    const results = {};
    for (const name of ${JSON.stringify(Object.keys(bodies))}) {
      const { error, text } = await run(name, [], { routines: "." });
      results[name] = error?.message ?? text;
    }
    return results;`;
  expect(await embed(files, script)).toEqual({
    results: {
      interrupts: expect.stringMatching(/(interrupt|time) limit exceeded/),
      time: expect.stringContaining("time limit exceeded"),
      memory: expect.stringContaining("memory limit exceeded: needs more than 256 MiB"),
      callbacks: expect.stringContaining("C stack overflow (the limit on call depth"),
      pcalls: "true\n",
    },
    ...UNTOUCHED,
  });
});

test("an engine runs a routine and a prompt with its host's agent, and without a flag or a handler", async () => {
  const files = {
    ".config/jouet/routines/deep.luau": routine(NESTED_PCALLS),
    ".config/jouet/automations.toml": `
      [automation.deep]
      routine = "deep"
      on = [{ every = "1d" }]
      [automation.ask]
      prompt = "Is it done?"
      on = [{ every = "1d" }]`,
  };
  const script = `
    const { createEngine, openStore, readSettings } = require(${JSON.stringify(join(ROOT, "dist/engine.cjs"))});
    const store = await openStore(process.env);
    const log = { debug() {}, info() {}, warn: console.error, error: console.error };
    const agent = { prompt: async ({ text, askedBy }) => askedBy + " asked: " + text };
    const engine = await createEngine({ settings: readSettings(process.env), store, log, agent });
    engine.start();
    const runs = [...(await engine.run("deep")), ...(await engine.run("ask"))];
    await engine.stop();
    await store.close();
    return runs.map(({ status, output }) => ({ status, output }));`;
  expect(await embed(files, script)).toEqual({
    results: [
      { status: "ok", output: "true\n" },
      { status: "ok", output: expect.stringMatching(/^ask asked: .*Is it done\?/s) },
    ],
    ...UNTOUCHED,
  });
});
