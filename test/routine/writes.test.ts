import { describe, expect, test } from "vitest";
import { routine } from "../support/cli.ts";
import { author, COMMENTS, READ, WRITE } from "./setup.ts";

const post = (body) => `github.request("post", "${COMMENTS}", { body = ${body} })`;

const setUp = async () => {
  const me = await author();
  const pr = me.repo.openPr();
  return { ...me, pr, posted: () => me.sim.writes.map(({ json }) => json.body) };
};

test("a preview shows each body, says what to do and exits 4", async () => {
  const me = await setUp();
  const body = `print("before") ${post('"Hi"')} github.mutate("mutation Close($id: ID!) {\\n x }", { id = 7 })`;
  expect(await me.run(body, WRITE)).toMatchObject({
    code: 4,
    stdout: `before
not done, without --yes:
  POST ${COMMENTS}
    {"body":"Hi"}
  GraphQL mutation Close($id: ID!)
    {"query":"mutation Close($id: ID!) { x }","variables":{"id":7}}
`,
    stderr: "jouet: mine would make 2 changes; run it again with --yes to make them\n",
  });
  expect(me.sim.requests).toEqual([]);
});

test("a run that has nothing to write keeps its own exit code", async () => {
  expect(await (await setUp()).run("return nil, 20", WRITE)).toMatchObject({ code: 20, stdout: "", stderr: "" });
});

test("a routine that trips on a preview's empty answer reports the plan so far", async () => {
  const me = await setUp();
  const body = `print(${post('"Hi"')}.body.id)`;
  const { code, stdout, stderr } = await me.run(body, WRITE, "--dry-run");
  expect([code, stdout]).toEqual([4, expect.stringContaining(`POST ${COMMENTS}`)]);
  expect(stderr).toMatch(/^jouet: the preview stopped early: mine: mine.luau:4: attempt to index nil/);
  expect((await me.run(body, WRITE, "--json")).json).toMatchObject({
    error: { code: "precondition" },
    planned: [`POST ${COMMENTS}`],
  });
  expect((await me.run(body, WRITE, "--yes")).code).toBe(0);
});

test("a missing capability keeps its hint after a previewed write", async () => {
  const { stderr } = await (await setUp()).run(`${post('"Hi"')} git.state()`, WRITE);
  expect(stderr).toContain("hint: add it to the header");
});

test.each([
  ["mutation { x }"],
  ["# query\\n  ,mutation{x}"],
  ["query A { viewer { login } } mutation B { x }"],
  ["fragment F on User { login } mutation { x }"],
  ["\\u{feff}mutation { x }"],
  ["subscription { x }"],
])("github.graphql refuses `%s`, even with --yes", async (document) => {
  const me = await setUp();
  const { code, stderr } = await me.run(`github.graphql("${document}")`, WRITE, "--yes");
  expect([code, stderr, me.sim.requests]).toEqual([4, expect.stringContaining("only runs queries"), []]);
});

test("a query that only mentions a mutation runs", async () => {
  const query = `'# mutation {\\nquery mutation { mutation: viewer { login } }'`;
  expect(await (await setUp()).evaluate([`github.graphql(${query})`], READ)).toEqual([
    { mutation: { login: "maintainer" } },
  ]);
});

test("a routine cannot pass yes to a command, by name or as a word", async () => {
  const me = await setUp();
  const tables = ["{ 1, yes = true }", '{ "--yes" }', '{ pr = "--yes" }', "{ 1, dry_run = false }", '{ 1, "--yes" }'];
  const results = await me.evaluate(
    tables.map((table) => `jouet.pr_land(${table})`),
    WRITE,
  );
  expect(results).toEqual(tables.map(() => ({ raised: expect.stringMatching(/^mine.luau:\d+: jouet.pr_land: /) })));
  expect(me.sim.requests).toEqual([]);
});

test.each([
  'flag "--yes" default=#true',
  'flag "--go" negate="--dry-run"',
  'flag "--go" { alias "--dry-run" hide=#true; }',
])("a routine that declares `%s` is broken", async (usage) => {
  const me = await setUp();
  const { code, stderr } = await me.run(post('"Hi"'), { ...WRITE, usage: [usage] }, "--yes", "--dry-run");
  expect([code, stderr, me.sim.writes]).toEqual([2, expect.stringMatching(/mine.luau:3: usage: joue adds `--/), []]);
});

test("a routine that writes does not run without examples, called or not", async () => {
  const me = await setUp();
  me.save("untested", routine(post('"Hi"'), { ...WRITE, examples: "{}" }));
  for (const run of [me.joue("untested", "--yes"), me.run('joue.call("untested", { "--yes" })', WRITE, "--yes")]) {
    expect(await run).toMatchObject({
      code: 4,
      stderr: expect.stringContaining("untested writes and has no examples"),
    });
  }
  expect(me.sim.requests).toEqual([]);
});

test("a write at a file's top level is not made while its examples are read", async () => {
  const me = await setUp();
  me.save("eager", routine("", WRITE).replace("return {", `${post('"Hi"')}\nreturn {`));
  const { code, stderr } = await me.joue("eager", "--yes");
  expect([code, stderr, me.sim.requests]).toEqual([1, expect.stringContaining("call it inside `run`"), []]);
});

describe("a write that GitHub refuses is reported, though the routine has dealt with it", () => {
  test.each([
    ["github.request", `print(${post('"Hi"')}.status)`, `POST ${COMMENTS}: GitHub returned 422`],
    ["github.mutate", 'pcall(github.mutate, "mutation { x }")', "GraphQL mutation: GitHub returned 422"],
    [
      "jouet.pr_resolve",
      'print(jouet.pr_resolve({ 11, "acme/widgets#1" }).ok)',
      "jouet pr threads resolve 11 acme/widgets#1: ",
    ],
  ])("%s", async (_, body, entry) => {
    const me = await setUp();
    me.pr.thread({ id: 11 });
    me.sim.fault({ when: ({ write }) => write, respond: { status: 422, body: { message: "Locked" } } });
    const { code, json, stderr } = await me.run(body, WRITE, "--yes", "--json");
    expect([code, json.refused]).toEqual([0, [expect.stringContaining(entry)]]);
    expect(stderr).toMatch(/^jouet: a write failed: .*Locked/);
  });
});

describe("joue.call", () => {
  test("a called routine acts only if it is given --yes and its caller is acting", async () => {
    const me = await setUp();
    const header = { ...WRITE, usage: ['arg "<trail>"'] };
    const callEach = (name) => `for _, flags in { "", "--yes", "--dry-run", "--yes --dry-run" } do
      joue.call("${name}", { args.trail .. "/" .. flags, table.unpack(if flags == "" then {} else flags:split(" ")) })
    end`;
    me.save("inner", routine(post("args.trail"), header));
    me.save("middle", routine(callEach("inner"), header));
    for (const words of [[], ["--dry-run"], ["--yes", "--dry-run"]]) {
      expect((await me.run(callEach("middle"), header, "top", "--json", ...words)).json.planned).toHaveLength(16);
    }
    expect(me.posted()).toEqual([]);
    expect((await me.joue("mine", "top", "--json", "--yes")).json.planned).toHaveLength(15);
    expect(me.posted()).toEqual(["top/--yes/--yes"]);
  });

  test("land merges nothing for a caller that is not acting", async () => {
    const me = await setUp();
    me.pr.check("test");
    const body = 'return joue.call("land", { "acme/widgets#1", "--yes" })';
    expect([(await me.run(body, WRITE)).code, me.sim.writes]).toEqual([4, []]);
    expect([(await me.run(body, WRITE, "--yes")).code, me.sim.merges.length]).toEqual([0, 1]);
  });

  test("a failure in a run that wrote is not blamed on a called routine's preview", async () => {
    const me = await setUp();
    me.save("inner", routine(post('"previewed"'), WRITE));
    const { code, stderr } = await me.run(`joue.call("inner") ${post('"sent"')} joue.fail(3, "gone")`, WRITE, "--yes");
    expect([code, stderr, me.posted()]).toEqual([3, "jouet: gone\n", ["sent"]]);
  });

  test("it gives the result and the exit code, and drops what was printed", async () => {
    const me = await setUp();
    me.save("inner", routine('print("noise") return { n = args.n }, 10', { usage: ['arg "<n>"'] }));
    const body = 'local result, code = joue.call("inner", { 7 }) print(result.n, code)';
    expect(await me.run(body)).toMatchObject({ code: 0, stdout: "7\t10\n" });
  });

  test.each([
    ['"land"', 4, "land reaches github.write, which mine does not declare"],
    ['"mine"', 4, "calls nest at most 8 deep"],
    ['"swep"', 3, "no routine `swep`\nhint: did you mean `sweep`?"],
    ['"sweep", { "--bogus" }', 2, "--bogus"],
    ['"sweep", { "--help" }', 2, "cannot ask sweep for help"],
    ['"sweep", { "--record", "x.json" }', 2, "--record"],
    ['"sweep", { {} , {} }', 1, "mine.luau:4: joue.call: `words` must be a string or a whole number, not a table"],
  ])("joue.call(%s) exits %i", async (words, code, message) => {
    expect(await (await setUp()).run(`joue.call(${words})`, READ)).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  });
});
