import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { user, write } from "../support/cli.ts";
import { author, COMMENTS, READ, WRITE } from "./setup.ts";

const raised = (text) => ({ raised: expect.stringContaining(text) });

test("github.file reads the default branch unless told, and a missing file is nil", async () => {
  const me = await author();
  me.env.GH_REPO = "acme/widgets";
  me.repo.writeFile("a b/#é.json", '{ "a": 1 }\n');
  me.repo.openPr({ head: "fix/it", files: { "a b/#é.json": "[]" } });
  me.sim.repo("acme/other").writeFile("x", "other");
  const calls = [
    '"a b/#é.json"',
    '"/a b/#é.json", { ref = "fix/it" }',
    '"x", { repo = "acme/other" }',
    '"x"',
    '"a b"',
    '"../../other/contents/x"',
  ];
  expect(
    await me.evaluate(
      calls.map((words) => `github.file(${words})`),
      READ,
    ),
  ).toEqual(['{ "a": 1 }\n', "[]", "other", null, raised("is a folder"), raised("leads out of the repository")]);
});

test("github.files lists every changed file of a PR, however it is named", async () => {
  const me = await author();
  me.repo.openPr({ files: Object.fromEntries(Array.from({ length: 150 }, (_, at) => [`f${at}`, "line\n"])) });
  const calls = [
    '#github.files("acme/widgets#1")',
    '#github.files({ repo = "acme/widgets", number = 1 })',
    'github.files(1, { repo = "acme/widgets" })[1]',
    'github.files("acme/widgets#9")',
  ];
  expect(await me.evaluate(calls, READ)).toMatchObject([
    150,
    150,
    { path: "f0", status: "added", additions: 1, deletions: 0 },
    raised("no PR for acme/widgets#9"),
  ]);
});

test("github.paginate never stops short without being told to", async () => {
  const me = await author();
  const pr = me.repo.openPr();
  for (let count = 0; count < 11; count++) pr.comment("Hi");
  const calls = [
    '?per_page=2"',
    '?per_page=1"',
    '?per_page=1", { max_pages = 3 }',
    '?per_page=1", { max_pages = math.huge }',
    '/nope"',
  ];
  expect(
    await me.evaluate(
      calls.map((rest) => `#github.paginate("${COMMENTS}${rest})`),
      READ,
    ),
  ).toEqual([11, raised("has more than 10 pages"), 3, 11, raised("GitHub returned 404")]);
});

test("github.get answers with any status, and an unchanged resource is a 304", async () => {
  const path = '"/repos/acme/widgets"';
  const calls = ['github.get("/repos/acme/nope").status', `github.get(${path}, { etag = github.get(${path}).etag })`];
  expect(await (await author()).evaluate(calls, READ)).toMatchObject([404, { status: 304, body: "" }]);
});

test("no request follows an address or a Link to another host", async () => {
  const [me, other] = [await author(), await user()];
  me.sim.fault({ respond: { status: 200, body: [], headers: { link: `<${other.url}/page2>; rel="next"` } } });
  const calls = [
    'github.paginate("/list")',
    `github.get("${other.url}/x")`,
    `github.request("POST", "${other.url}/x")`,
  ];
  expect(await me.evaluate(calls, WRITE, "--yes")).toEqual(calls.map(() => raised("is not on GitHub's API")));
  expect(other.sim.requests).toEqual([]);
});

test("joue.null and an empty list reach GitHub as they are", async () => {
  const me = await author();
  me.repo.openPr();
  await me.run(
    'github.request("PATCH", "/repos/acme/widgets/issues/1", { milestone = joue.null, labels = joue.array({}) })',
    WRITE,
    "--yes",
  );
  expect(me.sim.writes.map(({ body }) => body)).toEqual(['{"labels":[],"milestone":null}']);
});

test("fs.read stays inside the work tree and out of .git, links followed", async () => {
  const me = await author();
  const secret = write(join(me.home, "secret"), "s3cret");
  write(join(me.cwd, ".git/config"), "s3cret");
  write(join(me.cwd, "sub/..notes"), "\ufeffnotes\r\n");
  const links = { inside: "sub/..notes", outside: secret, home: "..", config: ".git/config", loop: "loop" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(me.cwd, name));
  const [outside, gits] = [raised("is outside the work tree"), raised("is git's own")];
  const expected = {
    "sub/..notes": "notes\r\n",
    inside: "notes\r\n",
    missing: null,
    sub: raised("it is not a file"),
    loop: raised("cannot follow"),
    "../secret": outside,
    "../missing": outside,
    [secret]: outside,
    outside,
    "home/secret": outside,
    ".git/config": gits,
    ".GIT/config": gits,
    "sub/../.git/config": gits,
    config: gits,
  };
  const calls = Object.keys(expected).map((path) => `fs.read("${path}")`);
  expect(await me.evaluate(calls, { capabilities: "fs.read" }, { cwd: join(me.cwd, "sub") })).toEqual(
    Object.values(expected),
  );
});
