import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { routine, TOKEN, write } from "../support/cli.ts";
import { author, COMMENTS, READ, WRITE } from "./setup.ts";

const setUp = async () => {
  const me = await author();
  me.env.GH_REPO = "acme/widgets";
  const pr = me.repo.openPr({ title: 'Say "hi" \\ é' });
  const path = join(me.routines, "fixtures/mine.json");

  /** Records a run, pastes the printed example into the routine, and expects it to pass without GitHub. */
  const recordAndReplay = async (body, header, ...words) => {
    const run = await me.run(body, header, "--record", path, ...words);
    const [example] = run.stderr.match(/^\{\n.*^\},\n/ms) ?? [run.stderr];
    me.save("mine", routine(body, { ...header, examples: `{ ${example} }` }));
    const asked = me.sim.requests.length;
    expect((await me.joue("test", "mine")).stdout).toContain("1 example, all passed");
    expect([me.sim.requests.length, run.stderr]).toEqual([asked, expect.not.stringContaining("does not replay")]);
    return { code: run.code, stdout: run.stdout, example, fixture: readFileSync(path, "utf8") };
  };
  return { ...me, pr, path, recordAndReplay };
};

test("queries, pages, files, commands and called routines all replay", async () => {
  const me = await setUp();
  me.pr.check("test");
  for (const text of ["a", "b", "c"]) me.pr.comment(text);
  me.repo.writeFile("package.json", '{ "a":  1 }');
  write(join(me.cwd, "notes.md"), "notes");
  const body = `print(github.prs({ prs = args.pr }).prs[1].title, #github.paginate("${COMMENTS}?per_page=2"))
    print(github.file("package.json"), github.file("nope"), fs.read("notes.md"), fs.read("nope"))
    print(wait.ci({ args.pr }).ok, joue.call("pr-next", { args.pr }).prs[1].action, joue.now())
    return nil, 10`;
  const { code, stdout, example } = await me.recordAndReplay(
    body,
    { capabilities: "github.read fs.read", usage: ['arg "<pr>"'] },
    "1",
    "--display=plain",
  );
  expect([code, stdout]).toEqual([
    10,
    expect.stringContaining('Say "hi" \\ é\t3\n{ "a":  1 }\tnil\tnotes\tnil\ntrue\tready_to_merge'),
  ]);
  for (const part of ['args = { "1" },', "exit = 10,", "Say", "notes"]) expect(example).toContain(part);
});

test("credentials are in neither the fixture nor the example", async () => {
  const me = await setUp();
  const secrets = [TOKEN, `ghp_${"a".repeat(36)}`, "from-the-environment", "hunter2hunter2", "under-a-key"];
  me.env.DEPLOY_SECRET = secrets[2];
  const text = `fine\n${secrets.slice(0, 3).join("\n")}\nhttps://me:${secrets[3]}@example.com`;
  me.sim.fault({ respond: { status: 200, headers: { "set-cookie": secrets[4] }, body: { text, token: secrets[4] } } });
  const body = 'local body = github.get("/x").body print(body.token) print(body.text)';
  const { fixture, example } = await me.recordAndReplay(body, { ...READ, usage: ['arg "<key>"'] }, secrets[2]);
  for (const secret of secrets) expect(fixture + example).not.toContain(secret);
  expect(example).toContain('output = { "fine" }');
});

test("a routine that writes gets its first example from a preview, and cannot act until it has one", async () => {
  const me = await setUp();
  const [body, header] = [`github.request("POST", "${COMMENTS}", { body = "Hi" })`, { ...WRITE, examples: "nil" }];
  expect((await me.run(body, header, "--record", me.path, "--yes")).code).toBe(4);
  expect(existsSync(me.path)).toBe(false);
  expect((await me.recordAndReplay(body, header)).example).toContain(`planned = { "POST ${COMMENTS}" }`);
  expect(me.sim.writes).toEqual([]);
  expect((await me.recordAndReplay(body, WRITE, "--yes")).example).toContain('args = { "--yes" }');
  expect(me.sim.writes).toHaveLength(1);
});

test("a run on an event replays with that event", async () => {
  const me = await setUp();
  const payload = { action: "opened", pull_request: { number: 1 }, repository: { full_name: "acme/widgets" } };
  const body = "print(joue.event.action, github.prs().prs[1].number)";
  const { example } = await me.recordAndReplay(body, READ, "--event", write(join(me.cwd, "event.json"), payload));
  expect(example).toContain("opened");
});

test("a run that will not replay says so", async () => {
  const me = await setUp();
  me.env.WHO = "me";
  const { stderr } = await me.run("", { usage: ['arg "<who>" env="WHO"'] }, "--record", "out.json");
  expect(stderr).toContain(`move it to ${join(me.routines, "fixtures/out.json")}`);
  expect(stderr).toMatch(/the example does not replay as it is: .*who/);
});

test("recording over a file that is no fixture is refused before anything runs", async () => {
  const me = await setUp();
  for (const path of [write(join(me.cwd, "notes.md"), "notes"), me.cwd]) {
    expect(await me.run('print("ran")', {}, "--record", path)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("is no .json file"),
    });
  }
  expect(readFileSync(join(me.cwd, "notes.md"), "utf8")).toBe("notes");
});

test("recording replaces a fixture, and no other JSON file", async () => {
  const me = await setUp();
  const record = async (path) => (await me.run("print(joue.now())", {}, "--record", path)).code;
  const manifest = write(join(me.cwd, "package.json"), { name: "widgets" });
  expect([await record(manifest), readFileSync(manifest, "utf8")]).toEqual([1, '{"name":"widgets"}']);
  expect([await record("new.json"), await record("new.json")]).toEqual([0, 0]);
});

test("source files are recorded whatever their names, and files of secrets are not", async () => {
  const me = await setUp();
  const [kept, hidden] = [
    ["tokenizer.rs", "tokenizer.json", "secrets/scan.ts"],
    [".token", "credentials.json", "secrets.py"],
  ];
  for (const name of [...kept, ...hidden]) write(join(me.cwd, name), "text");
  const body = [...kept, ...hidden].map((name) => `fs.read("${name}")`).join(" ");
  const { fixture } = await me.recordAndReplay(`${body} print("read")`, { capabilities: "fs.read" });
  expect(JSON.parse(fixture).fs.read).toEqual(
    Object.fromEntries([...kept.map((name) => [name, "text"]), ...hidden.map((name) => [name, "[redacted]"])]),
  );
});

test("a fixture in which 30 named PRs share one request still replays", async () => {
  const me = await author();
  const numbers = Array.from({ length: 30 }, (_, at) => at + 1);
  const variables = numbers.flatMap((n) => [
    [`o${n - 1}`, "acme"],
    [`r${n - 1}`, "widgets"],
    [`n${n - 1}`, n],
  ]);
  const data = Object.fromEntries(numbers.map((n) => [`l${n - 1}`, { pullRequest: null }]));
  const match = `"variables":${JSON.stringify(Object.fromEntries(variables))}`;
  const github = [{ method: "POST", path: "/graphql", match, body: { data } }];
  write(join(me.routines, "fixtures/mine.json"), JSON.stringify({ github }));
  const body = `print(#github.prs({ repo = { "acme/widgets" }, prs = { ${numbers.map((n) => `"${n}"`)} } }).not_found)`;
  const examples = '{ { name = "thirty", fixture = "fixtures/mine.json", output = { "30" } } }';
  me.save("mine", routine(body, { ...READ, examples }));
  expect((await me.joue("test", "mine")).stdout).toContain("1 example, all passed");
});
