import { join } from "node:path";
import { expect, test } from "vitest";
import { routine, write } from "../support/cli.ts";
import { author, READ, WRITE } from "./setup.ts";

/** What `joue test` says of these examples, each given as JSON. */
const tried = async (body, header, examples, files = {}) => {
  const me = await author();
  me.save("mine", routine(body, { ...header, examples: `joue.decode("json", [==[${JSON.stringify(examples)}]==])` }));
  for (const [name, text] of Object.entries(files)) write(join(me.routines, name), text);
  const { code, json } = await me.joue("test", "mine", "--json");
  expect([code, me.sim.requests]).toEqual([json.ok ? 0 : 1, []]);
  return json.routines[0].examples.map(({ problems = [] }) => problems.join("\n"));
};

const expectProblems = async (body, header, rows, files) =>
  expect(
    await tried(
      body,
      header,
      rows.map(([example]) => example),
      files,
    ),
  ).toEqual(rows.map(([, problem]) => (problem ? expect.stringContaining(problem) : "")));

test("the built-in routines pass their own examples", async () => {
  const { code, stdout } = await (await author()).joue("test");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/^ok {3}land: .*\n5 routines, \d+ examples, all passed\n$/s),
  ]);
});

test("a failure is shown under its example, and a routine without examples fails", async () => {
  const me = await author();
  me.save("mine", routine('print("hello")', { examples: '{ { name = "greets" }, { output = "bye" } }' }));
  me.save("bare", routine("", { examples: "nil" }));
  expect(await me.joue("test", "mine")).toMatchObject({
    code: 1,
    stdout:
      "ok   mine: greets\nFAIL mine: example 2\n     - the output lacks `bye`; there was:\n       hello\n1 routine, 2 examples, 1 failed\n",
  });
  expect(await me.joue("test", "bare")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("FAIL bare: it has no examples"),
  });
  expect((await me.joue("test", "nope")).code).toBe(3);
});

test("each expectation can pass and can fail", () => {
  const fixture = { github: [{ method: "post", path: "/x" }] };
  const acting = { yes: true, fixture };
  const body = 'print("hi") github.request("POST", "/x", { a = 1 }) return { list = { 1, 2 }, none = joue.array({}) }';
  return expectProblems(body, WRITE, [
    [{ exit: 4, output: "hi", planned: ["POST /x"], json: { list: [1, 2], none: {} } }],
    [{ ...acting, planned: [], requests: 'POST /x {"a":1}', no_requests: "DELETE" }],
    [{}, "exited 4, expected 0"],
    [{ exit: 4, planned: [] }, "previewed writes, expected none"],
    [{ exit: 4, planned: "PUT" }, "no previewed write matches `PUT`"],
    [{ exit: 4, requests: "POST" }, "no request matches `POST`"],
    [{ ...acting, no_requests: "POST" }, "a request was made that must not be"],
    [{ ...acting, json: { list: [1] } }, "the JSON has [1,2] at $.list, expected [1]"],
    [{ ...acting, json: { list: [1, 3] } }, "the JSON has 2 at $.list[1], expected 3"],
    [{ ...acting, json: { absent: false } }, "the JSON lacks $.absent"],
    [{ ...acting, ouput: "hi" }, "ouput"],
    [{ ...acting, args: ["--bogus"] }, "--bogus"],
    [{ ...acting, args: ["--help"] }, "ask for help"],
  ]);
});

test.each([
  ['github.get, "/x"', "no response for GET /x"],
  ['github.prs, { prs = "acme/widgets#1" }', "no response for POST /graphql"],
  ["wait.ci, { 1 }", "no answer for `jouet wait ci 1`"],
  ["git.state", "no answer for git.state"],
  ["mise.test", "no answer for mise.test"],
  ['fs.read, "a"', "no answer for fs.read.a"],
  ['joue.call, "sweep", { "acme/widgets#1" }', "no response for POST /graphql"],
])("pcall(%s) cannot hide that the fixture has no answer", (call, problem) =>
  expectProblems(`pcall(${call})`, { capabilities: "github.read git.read mise.run fs.read" }, [
    [{}, problem],
    [{ exit: 1 }, problem],
  ]),
);

test("answers are used in order, the last repeats, and a retry takes only simulated time", () => {
  const github = [
    { path: "/x", status: 429, headers: { "Retry-After": 50 } },
    { path: "/x", body: "a" },
    { path: "/x", body: "b" },
  ];
  const body = 'for _ = 1, 3 do print(github.get("/x?page=1").body, joue.now()) end';
  return expectProblems(body, READ, [[{ fixture: { now: 1000, github }, output: "a\t1050\nb\t1050\nb\t1050\n" }]]);
});

test("a poll that the fixture never satisfies fails the example", () =>
  expectProblems('repeat until github.get("/x").status == 404', READ, [
    [{ fixture: { github: [{ path: "/x" }] } }, "it still asks for GET /x after the limit of 10,000 answers"],
  ]));

test("a fixture fixes the clock and the event", () => {
  const event = { name: "pull_request", action: "opened", repo: "acme/gears", pr: 5, payload: { number: 5 } };
  const body = `print(joue.now(), os.date("%Y-%m-%d"), joue.event.kind, joue.event.payload.number, github.repo().name, #github.files())`;
  const fixture = {
    now: "2027-01-31T09:00:00Z",
    event,
    github: [{ path: "/repos/acme/gears/pulls/5/files", body: [] }],
  };
  return expectProblems(body, READ, [[{ fixture, output: "1801386000\t2027-01-31\tgithub\t5\tgears\t0" }]]);
});

test("a fixture's time is read in every form that joue.time takes", () =>
  expectProblems(
    "print(joue.now())",
    READ,
    ["2027-01-31 00:00:00Z", "2027-01-31T01:00+0100", "2027-01-31"].map((now) => [
      { fixture: { now }, output: "1801353600" },
    ]),
  ));

test("a fixture as people save it is read, and a broken one is refused with its place", () => {
  const files = {
    "saved.json": '\ufeff{ \r\n  "github": [{ "path": "/x" }]  \r\n}\r\n\r\n',
    "comma.json": '{\n  "github": [],\n}',
    "shape.json": { github: [{ path: "/x" }, { path: "/y", status: "ok" }] },
    "method.json": { github: [{ method: "GET ", path: "/x" }] },
    "time.json": { now: "yesterday" },
    "empty.json": "",
  };
  return expectProblems(
    'github.get("/x")',
    READ,
    [
      [{ fixture: "saved.json" }],
      [{ fixture: "comma.json" }, "comma.json:3:1: not JSON"],
      [{ fixture: "shape.json" }, "shape.json at $.github[1].status: expected number"],
      [{ fixture: "method.json" }, "method.json at $.github[0].method: expected GET, HEAD, POST"],
      [{ fixture: "time.json" }, "time.json at $.now: expected Unix seconds or a time"],
      [{ fixture: "empty.json" }, "empty.json:1:1: not JSON"],
      [{ fixture: "gone.json" }, "there is no fixture gone.json"],
      [{ fixture: "../saved.json" }, "must be inside the routine's folder"],
    ],
    files,
  );
});
