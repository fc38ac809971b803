import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PRIMITIVES } from "../../runtime/primitives/index.ts";
import { author, COMMENTS } from "../routine/setup.ts";
import { ROOT, routine, start, user, write } from "../support/cli.ts";
import { needs } from "../support/tools.ts";

test.each([
  ["joue", "pr status 7", 3, "did you mean `jouet pr status 7`?"],
  ["joue", "pr-nxet", 3, "did you mean `pr-next`?"],
  ["joue", "zzz", 3, "`joue --list` shows the routines here"],
  ["joue", "--lsit", 2, "did you mean --list?"],
  ["jouet", "sweep 7", 2, "run `joue sweep 7`"],
  ["jouet", "pr stauts", 2, "did you mean `jouet pr status`?"],
  ["jouet", "zzz", 2, "`jouet --help` lists the commands"],
])("`%s %s` points the way", async (program, line, code, hint) => {
  const run = await (await user())[program](...line.split(" "));
  expect([run.code, run.stdout, run.stderr.split("\n").slice(1)]).toEqual([code, "", [`hint: ${hint}`, ""]]);
});

test("`jouet run` is `joue`", async () => {
  const me = await author();
  const { code, stdout } = await me.run("return { args.n }, 10", { usage: ['arg "<n>"'] }, "7", "--json");
  expect([code, stdout]).toEqual([10, '["7"]\n']);
  expect(await me.jouet("run", "mine", "7", "--json")).toMatchObject({ code, stdout });
});

test("both programs give their version and list their commands", async () => {
  const me = await user();
  for (const program of ["joue", "jouet"])
    expect((await me[program]("--version")).stdout).toMatch(/^jouet? \d+\.\d+\.\d+\n$/);
  expect((await me.joue("--help")).stdout).toMatch(/\n {2}test .*\n {2}types .*\n {2}new /);
  expect((await me.joue("help", "land")).stdout).toMatch(/Usage: joue land .*--yes .*--dry-run /s);
  const { stdout } = await me.jouet("--help");
  for (const { command } of PRIMITIVES) expect(stdout).toContain(`\n  ${command}  `);
});

test("listing, help and completion never start the VM", async () => {
  const me = await user();
  me.save("mine", routine("", { capabilities: "github.write", usage: ['flag "--all"'] }));
  cpSync(join(ROOT, "dist"), join(me.home, "dist"), { recursive: true, filter: (path) => !path.endsWith(".wasm") });
  const joue = (...words) =>
    start(process.execPath, [join(me.home, "dist/joue.cjs"), ...words], { cwd: me.cwd, env: me.env });
  for (const words of [["--list"], ["mine", "--help"], ["land", "-h"], ["__complete", "mine", "--"]]) {
    expect(await joue(...words)).toMatchObject({ code: 0, stderr: "" });
  }
  expect((await joue("mine")).stderr).toContain("luau.wasm");
});

describe("JSON is indented only for a person", () => {
  const [INDENTED, COMPACT] = ["[\n  1\n]\n", "[1]\n"];
  test.each([
    ["mine --json", {}, COMPACT],
    ["mine --json --display human", { JOUET_DISPLAY: "agent" }, INDENTED],
    ["--display=human --json mine", {}, INDENTED],
    ["mine --json", { JOUET_DISPLAY: "human", CLAUDECODE: "1" }, INDENTED],
    ["mine --json --display=plain", { JOUET_DISPLAY: "human" }, COMPACT],
  ])("joue %s with %j", async (line, env, stdout) => {
    const me = await user();
    me.save("mine", routine("return { 1 }"));
    expect(await me.joue(...line.split(" "), { env })).toMatchObject({ code: 0, stdout });
  });

  needs("script")("a terminal means a person, unless an agent runs in it", async () => {
    const me = await user();
    me.save("mine", routine("return { 1 }"));
    const onTerminal = async (more) => {
      const env = { ...me.env, ...more, NODE: process.execPath, JOUE: join(ROOT, "dist/joue.cjs") };
      return (
        await start("script", ["-qec", '"$NODE" "$JOUE" mine --json', "/dev/null"], { cwd: me.cwd, env })
      ).stdout.replaceAll("\r", "");
    };
    expect([
      await onTerminal({}),
      await onTerminal({ CLAUDECODE: "1" }),
      await onTerminal({ CLAUDECODE: "1", AI_AGENT: "0" }),
    ]).toEqual([INDENTED, COMPACT, INDENTED]);
  });
});

test("--json may come before a jouet command", async () => {
  const { json } = await (await user()).jouet("--json", "github", "get", "/repos/acme/widgets");
  expect(json.status).toBe(200);
});

test.each([
  [["github", "request", "POST", COMMENTS, '{"body": }', "--yes"], "<body> is not JSON"],
  [["github", "request", "GET", COMMENTS, "--yes"], "the method must be one of"],
  [["github", "graphql", "{ viewer"], "the query does not parse at 1:9"],
  [["github", "paginate", COMMENTS, "--max-pages", "all"], "--max-pages: `all` is not a whole number"],
  [["wait", "ci", "--timeout", "10"], "--timeout: `10` is not a duration"],
  [["git", "state", "--display", "loud"], "`loud`"],
])("jouet %j exits 2 and sends nothing", async (words, message) => {
  const me = await user();
  expect(await me.jouet(...words)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(me.sim.requests).toEqual([]);
});

test("Ctrl-C stops a busy routine, pcall or not", async () => {
  const me = await author();
  const run = me.run('print("busy") while true do pcall(github.repo) end', { capabilities: "github.read" });
  await expect.poll(() => run.output.stdout, { timeout: 30_000 }).toBe("busy\n");
  run.child.kill("SIGINT");
  expect(await run).toMatchObject({ code: 130, stderr: "jouet: interrupted\n" });
});

describe("joue new", () => {
  test("writes a routine that passes its example and runs", async () => {
    const me = await user();
    me.repo.openPr({ title: "Gears" });
    expect((await me.joue("new", "my-prs")).stdout).toContain(`wrote ${join(me.routines, "my-prs.luau")}`);
    expect((await me.joue("test", "my-prs")).stdout).toContain("1 example, all passed");
    expect(await me.joue("my-prs", "--repo", "acme/widgets")).toMatchObject({ code: 0, stdout: "#1 Gears\n" });
  });

  test("--repo puts it in the repository, where it needs trust", async () => {
    const me = await user();
    expect((await me.joue("new", "ours", "--repo")).stdout).toContain("next: `jouet trust`");
    expect((await me.joue("test", "ours")).code).toBe(4);
    await me.jouet("trust", "--yes");
    expect((await me.joue("test", "ours")).code).toBe(0);
  });

  test("refuses a bad or taken name, and overwrites nothing", async () => {
    const me = await user();
    const kept = write(join(me.routines, "fixtures/kept.json"), "mine");
    const codes = [];
    for (const name of ["../up", "My Job", "new", "land", "kept"]) codes.push((await me.joue("new", name)).code);
    expect([codes, readFileSync(kept, "utf8")]).toEqual([[2, 2, 2, 4, 4], "mine"]);
  });
});

test("joue types is valid Luau, describes every global, and names no type that it does not export", async () => {
  const me = await author();
  const { stdout: types } = await me.joue("types");
  me.save(
    "types-as-code",
    `--- about: x\n${types.replace(/^declare (\w+):/gm, "local $1:")}\nreturn { run = function() end }`,
  );
  expect(await me.joue("types-as-code")).toMatchObject({ code: 0, stderr: "" });

  const globals = [...types.matchAll(/^declare (\w+): \{\n(.*?)^\}/gms)];
  const real = await me.evaluate(
    globals.map(([, name]) => `(function() local t = {} for key in ${name} do t[key] = true end return t end)()`),
  );
  for (const [at, [, , members]] of globals.entries()) {
    const declared = members.match(/(?<=^\t)\w+(?=:)/gm);
    expect(declared).toEqual(expect.arrayContaining(Object.keys(real[at])));
  }

  const code = types.replace(/--.*|"[^"]*"/g, "");
  const exported = code.match(/(?<=^export type )\w+/gm);
  const generics = code.match(/(?<=^export type \w+<|: <)\w+/gm);
  expect(new Set(code.match(/\b[A-Z]\w*/g))).toEqual(new Set([...exported, ...generics]));
  expect(new Set(exported).size).toBe(exported.length);
});
