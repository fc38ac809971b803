import { expect } from "vitest";
import { routine } from "../support/cli.ts";
import { concurrently as test } from "../support/concurrent.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { eventually } from "../support/service.ts";
import {
  ACTING,
  atRest,
  checkOn,
  commentOnPr,
  ECHO,
  ended,
  entry,
  FILE,
  filesOf,
  give,
  known,
  reads,
  WATCHED,
  writes,
} from "./setting.ts";

const ISSUES = '{ github = "issues.opened" }';
const API = "{ api = true }";
const COUNT = routine("local n = (joue.state.get().n or 0) + 1 joue.state.set({ n = n }) print(n)");

const serving = async (toml, routines, ...words) => {
  const me = await inProcessOperator({ env: WATCHED });
  give(me.repo, toml, routines);
  const service = await me.serve(...words);
  await known(me, `acme/widgets/${Object.keys(routines)[0]}`);
  return { ...me, service, rest: () => atRest(service, me.app) };
};

test("routines are read once, and again after a push to the default branch but not to another", async () => {
  const { repo, sim, runs, rest } = await serving(entry("say", ISSUES), { say: routine('print("old")') });
  const files = filesOf(entry("say", ISSUES), { say: routine('print("new")') });
  for (const branch of ["topic", "topic", "main"]) {
    repo.commit({ branch, files });
    await rest();
    repo.openIssue();
    await rest();
  }
  expect((await runs()).map(({ output }) => output)).toEqual(["new\n", "old\n", "old\n"]);
  expect(sim.sent({ path: /say\.luau/ })).toHaveLength(2);
});

test("a push whose webhook is ahead of the API is read again", async () => {
  const me = await serving(entry("echo", ISSUES), { echo: ECHO });
  const { repo, sim, app, clock } = me;
  app.muted = true;
  sim.at(2000, () => give(repo, entry("later", ISSUES), { later: ECHO }));
  await app.send("push", { ...app.payload("push", undefined, repo.activity.at(-1)), after: "f".repeat(40) });
  await me.rest();
  clock.skip(10_000);
  await known(me, "acme/widgets/later");
});

test("a mistake is told with its line, and disables only the automation that it is in", async () => {
  const toml = `\ufeff${entry("echo", ISSUES)}[automation.broken]\nroutine = "echo"\nreprot = "check"\n`.replaceAll(
    "\n",
    "\r\n",
  );
  const { repo, service, jouet } = await serving(toml, { echo: ECHO });
  const told = `acme/widgets/${FILE}:7: unknown key \`reprot\`; did you mean \`report\`?`;
  expect((await jouet("automation", "list")).stdout).toContain(told);
  expect(service.output.stdout).toContain(told);
  repo.openIssue();
  await ended(service, 1, { status: "ok" });
});

test("a PR that edits .jouet/ gets a check with its mistakes, and none of it runs", async () => {
  const on = '{ github = "pull_request" }';
  const { repo, sim, runs, rest } = await serving(entry("say", on), { say: routine('print("main")') });
  const files = filesOf(`${entry("say", on, ACTING)}${entry("extra", on, 'cwd = "/"')}`, {
    say: writes(commentOnPr("From the PR")),
    typo: routine("local = 1"),
  });
  const [pr, unrelated] = [repo.openPr({ fork: "stranger/widgets", files }), repo.openPr()];
  await rest();
  const check = checkOn(pr, "jouet: automations");
  expect(check.state).toBe("failure");
  expect(check.output.annotations).toMatchObject([
    { path: FILE, start_line: 8, message: expect.stringContaining("only the operator") },
    { path: ".jouet/routines/typo.luau", start_line: 4 },
  ]);
  expect(checkOn(unrelated, "jouet: automations")).toBeUndefined();
  expect((await runs()).map(({ output }) => output)).toEqual(["main\n", "main\n"]);
  expect(sim.sent({ path: "/comments" })).toEqual([]);

  pr.push({ force: true, files: filesOf(entry("say", ISSUES)) });
  await eventually(() => expect(checkOn(pr, "jouet: automations")?.state).toBe("success"));
});

test("token and state follow a renamed repository, and the one that takes its name gets neither", async () => {
  const me = await serving(entry("count", API), { count: COUNT });
  const { repo, sim, service, automation } = me;
  const { token } = await automation("token", "generate", "acme/widgets/count");
  const fire = (name) => service.call(`/routines/${name}/count/fire?wait=90s`, { token, body: "" });
  expect((await fire("acme/widgets")).json.output).toBe("1\n");
  repo.rename("gadgets");
  give(sim.repo("acme/widgets"), entry("count", API), { count: COUNT });
  for (const name of ["gadgets", "widgets"]) await known(me, `acme/${name}/count`);
  expect((await fire("acme/gadgets")).json).toMatchObject({ output: "2\n", repo: "acme/gadgets" });
  expect((await fire("acme/widgets")).status).toBe(401);
  expect((await automation("run", "acme/widgets/count")).output).toBe("1\n");
});

test("a late webhook under a name that another repository has taken runs for the one that it came from", async () => {
  const { repo, sim, app, serveProcess, runs } = await inProcessOperator({ env: WATCHED });
  give(repo, entry("echo", ISSUES), { echo: ECHO });
  const late = app.payload("issues", "opened", repo.openIssue());
  repo.rename("gadgets");
  give(sim.repo("acme/widgets"), entry("other", ISSUES), { other: ECHO });
  sim.fault({
    when: ({ path, token }) =>
      path.startsWith("/installation/") && !app.tokens.find((one) => one.token === token).repos,
    forMs: 60_000,
    respond: { status: 503 },
  });
  const service = await serveProcess();
  await app.send("issues", late);
  await ended(service);
  expect(await runs()).toMatchObject([{ automation: "acme/gadgets/echo", json: { event: { repo: "acme/gadgets" } } }]);
});

test("an uninstall ends a repository's automations, and a new installation brings them back", async () => {
  const { repo, app, service, automation, runs, rest } = await serving(entry("echo", ISSUES), { echo: ECHO });
  app.muted = true;
  const late = app.payload("issues", "opened", repo.openIssue());
  app.muted = false;
  app.uninstall("acme");
  await eventually(async () => expect((await automation("list")).automations).toEqual([]));
  await app.send("issues", late);
  await rest();
  expect(await runs()).toEqual([]);

  app.install("acme");
  repo.openIssue();
  await ended(service, 1, { status: "ok" });
});

test("a webhook that comes before GitHub lists its installation is kept", async () => {
  const { repo, sim, serve } = await inProcessOperator({ env: WATCHED });
  give(repo, entry("echo", ISSUES), { echo: ECHO });
  const listed = sim.fault({ when: { path: "/app/installations" }, forMs: 60_000, respond: { status: 200, body: [] } });
  const service = await serve();
  repo.openIssue();
  await eventually(() => expect(service.output.stdout).toContain("the App is not installed on acme/widgets"));
  listed();
  await ended(service, 1, { status: "ok" });
});

test("another owner who installs the App gets nothing run until --owner names them", async () => {
  const { sim, repo, app, save, define, serve, runs } = await inProcessOperator({ env: WATCHED });
  const theirs = sim.repo("other/things");
  app.install("other");
  save("everywhere", ECHO);
  define(entry("everywhere", ISSUES));
  for (const one of [repo, theirs]) give(one, entry("echo", ISSUES), { echo: ECHO });
  const round = async (...words) => {
    const service = await serve(...words);
    for (const one of [repo, theirs]) one.openIssue();
    await atRest(service, app);
    await service.stop();
    return (await runs()).map((run) => run.repo);
  };
  expect(await round()).toEqual(["acme/widgets", "acme/widgets"]);
  expect(app.tokens.filter(({ installation }) => installation.account === "other")).toEqual([]);
  expect(await round("--owner", "Other")).toEqual(["other/things", "other/things", "acme/widgets", "acme/widgets"]);
});

test("a routine that declares more than --allow gives does not run, even by way of another", async () => {
  const routines = {
    greet: writes(""),
    files: routine('print(fs.read("/etc/hostname"))', { capabilities: "fs.read" }),
    tasks: routine('mise.run("test")', { capabilities: "mise.run" }),
    caller: reads('joue.call("files")'),
  };
  const toml = Object.keys(routines)
    .map((name) => entry(name, ISSUES))
    .join("");
  const { repo, service, runs, jouet } = await serving(toml, routines, "--allow", "github.read");
  repo.openIssue();
  await ended(service, 4, { status: "failed" });
  expect((await runs()).map(({ reason }) => reason).sort()).toEqual([
    expect.stringContaining("files declares fs.read"),
    expect.stringContaining("files reaches fs.read"),
    expect.stringContaining("greet declares github.write"),
    expect.stringContaining("tasks declares mise.run"),
  ]);
  expect(await jouet("serve", "--allow", "mise.run")).toMatchObject({ code: 2 });
});

test("a repository's routine reaches no other repository, and sees none of the service's environment", async () => {
  const reach = writes(
    `return {
      read = github.get("/repos/acme/vault/contents/key").status,
      write = github.request("POST", "/repos/acme/public/issues", { title = "Hi" }).status,
      app = (pcall(github.get, "/app/installations")),
      env = args.secret or args.home or "none",
    }`,
    ['flag "--secret <S>" env="WEBHOOK_SECRET"', 'flag "--home <H>" env="HOME"'],
  );
  const { sim, automation } = await serving(entry("reach", API, ACTING), { reach });
  Object.assign(sim.repo("acme/vault"), { private: true }).writeFile("key", "secret");
  const other = sim.repo("acme/public");
  expect((await automation("run", "acme/widgets/reach")).json).toMatchObject({
    read: 404,
    write: 403,
    app: false,
    env: "none",
  });
  expect(other.issues.size).toBe(0);
});

test("a token is for one repository, and can write only for a routine that declares it and has --yes", async () => {
  const look = (name) => `github.get("/repos/acme/widgets/issues/${name}")`;
  const routines = { reader: reads(look(1)), preview: writes(look(2)), writer: writes(look(3)) };
  const asks = 'permissions = { actions = "write" }';
  const toml =
    entry("reader", ISSUES, asks) + entry("preview", ISSUES, asks) + entry("writer", ISSUES, `${ACTING}\n${asks}`);
  const { repo, sim, app, service } = await serving(toml, routines);
  repo.openIssue();
  await ended(service, 3);
  const grants = [1, 2, 3].map((n) =>
    app.tokens.find(({ token }) => token === sim.sent({ path: `/issues/${n}` })[0].token),
  );
  expect(grants.map(({ asked }) => asked.repository_ids)).toEqual([[repo.id], [repo.id], [repo.id]]);
  expect(
    grants.map(({ permissions }) => Object.keys(permissions).filter((name) => permissions[name] === "write")),
  ).toEqual([[], [], ["actions", "contents", "issues", "pull_requests"]]);
});

test("running a repository's automation by hand, with no service and no App, says so and forgets nothing", async () => {
  const me = await serving(entry("echo", API), { echo: ECHO });
  await me.service.stop();
  const env = { APP_ID: "", PRIVATE_KEY: "" };
  const run = await me.jouet("automation", "run", "acme/widgets/echo", { env });
  expect([run.code, run.stdout]).toEqual([4, expect.stringContaining("only with the App")]);
  expect((await me.automation("run", "acme/widgets/echo")).status).toBe("ok");
});

test("an owner whose repositories cannot be listed keeps their automations, and holds up no other owner", async () => {
  const { sim, repo, app, save, define, serve, automation } = await inProcessOperator({ env: WATCHED });
  const theirs = sim.repo("other/things");
  app.install("other");
  app.muted = true;
  const changed = '{ github = "pr.changed" }';
  for (const one of [repo, theirs]) give(one, entry("echo", changed), { echo: ECHO });
  const start = () => serve("--owner", "acme", "--owner", "other");
  const first = await start();
  for (const name of ["acme/widgets/echo", "other/things/echo"]) await known({ automation }, name);
  await first.stop();

  save("all", ECHO);
  define(entry("all", changed, 'repo = "acme/*"'));
  theirs.openPr();
  const { id } = app.tokens.find(({ installation }) => installation.account === "acme").installation;
  sim.fault({ when: { path: `/installations/${id}/access_tokens` }, times: Infinity, respond: { status: 403 } });
  const service = await start();
  await ended(service, 1, { automation: "other/things/echo", status: "ok" });
  expect(service.output.stdout).toContain("listing the repositories of acme failed");
  await known({ automation }, "acme/widgets/echo");
});
