import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PRIMITIVES } from "../../runtime/primitives/index.ts";
import { intercept } from "../../runtime/routine/interceptor.ts";
import { loggedSetup } from "../../runtime/routine/log/logged-setup.ts";
import { RunLog } from "../../runtime/routine/log/run-log.ts";
import { fixtureOf } from "../../runtime/routine/log/views.ts";
import { routine, TOKEN } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";

const GREET = `local pr = github.get(\`/repos/acme/widgets/pulls/{args.pr}\`).body
  local seen = joue.state.get().seen or 0
  joue.state.set({ seen = seen + 1 })
  github.request("POST", "/repos/acme/widgets/issues/1/comments", { body = "Hello" })
  print(pr.title, joue.event.text, joue.event.count, seen)
  return nil, joue.exit.act`;
const HEADER = { capabilities: "github.read, github.write", usage: ['arg "<pr>"'] };

test("a run that surprised is made again with GitHub gone, tried with a fix, and saved as a test", async () => {
  const me = await operator({ app: false });
  const pr = me.repo.openPr({ title: "Add a widget" });
  me.save("greet", routine(GREET, HEADER));
  me.define(
    '[automation.greet]\nroutine = "greet"\nargs = "--yes"\non = [{ api = true, allow_args = ["pr"] }]\nrepo = "acme/widgets"',
  );
  const { token } = await me.automation("token", "generate", "greet");
  const service = await me.serve();
  const fire = () => service.call("/routines/greet/trigger?wait=90s", { token, body: { args: { pr: 1 }, text: "hi" } });
  await fire();
  const { id, output } = (await fire()).json;
  expect(output).toBe("Add a widget\thi\t2\t1\n");
  await service.stop();
  pr.edit({ title: "Changed since" });
  me.define("");
  me.sim.requests.length = 0;

  const file = join(me.routines, "fixtures/surprise.json");
  const replayed = await me.jouet("automation", "replay", id, "--save", file, "--json");
  expect([replayed.code, replayed.json]).toMatchObject([10, { output, same: true }]);
  me.save("greet", routine(GREET, { ...HEADER, examples: `{ ${replayed.json.example} }` }));
  expect((await me.joue("test", "greet")).stdout).toContain("1 example, all passed");

  me.save("greet", routine(GREET.replace("pr.title", "pr.title:upper()"), HEADER));
  expect((await me.jouet("automation", "replay", id)).stdout).toBe(
    "ADD A WIDGET\thi\t2\t1\njouet: the run itself printed something else\n",
  );
  expect(me.sim.requests).toEqual([]);
});

test("a repository's routine is replayed as it was, on its webhook", async () => {
  const me = await operator();
  me.repo.writeFile(".jouet/routines/title.luau", routine("print(joue.event.payload.pull_request.title)"));
  me.repo.writeFile(
    ".jouet/automations.toml",
    '[automation.t]\nroutine = "title"\non = { github = "pull_request.opened" }',
  );
  const service = await me.serve();
  me.repo.openPr({ title: "Add a widget" });
  const [{ id }] = await eventually(async () => {
    const runs = await me.runs();
    expect(runs).toMatchObject([{ status: "ok" }]);
    return runs;
  });
  await service.stop();
  me.sim.requests.length = 0;
  expect(await me.automation("replay", id)).toMatchObject({ output: "Add a widget\n", same: true });
  expect(me.sim.requests).toEqual([]);
});

test("a recording holds no credential, and one past 1 MiB is refused by name while the run stands", async () => {
  const me = await operator({ app: false, env: { DEPLOY_TOKEN: "deploy-secret-value" } });
  me.repo.openPr({ title: `${TOKEN} deploy-secret-value ghp_${"a".repeat(36)}` });
  me.repo.writeFile("big.txt", "x".repeat(300_000));
  const header = { capabilities: "github.read" };
  me.save("small", routine('github.get("/repos/acme/widgets/pulls/1")', header));
  me.save("big", routine('for _ = 1, 4 do github.file("big.txt", { repo = "acme/widgets" }) end', header));
  await me.automation("add", "small", "small", "--env", "DEPLOY_TOKEN");
  await me.automation("add", "big", "big");

  const file = join(me.cwd, "small.json");
  await me.automation("replay", (await me.automation("run", "small")).id, "--save", file);
  expect(JSON.parse(readFileSync(file, "utf8")).github[0].body.title).toBe("[redacted] [redacted] [redacted]");
  const big = await me.automation("run", "big");
  expect(big.status).toBe("ok");
  expect(await me.jouet("automation", "replay", big.id)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("1 MiB"),
  });
  expect((await me.jouet("automation", "replay", "nothing")).code).toBe(3);
});

test("a log leaves out the values of mise.env, a secret of it that a task printed, and the event", async () => {
  const host = { env: {}, clock: { now: () => 0 }, event: { payload: "stored with the fire" } };
  const log = new RunLog({ ...host, signal: new AbortController().signal, secrets: [] });
  const { interceptors } = loggedSetup({ host }, log);
  const answer = (name, args, result) =>
    intercept(interceptors, { primitive: PRIMITIVES.find((each) => each.name === name), args }, async () => result);
  await answer("mise.env", {}, { REGION: "north", API_KEY: "swordfish-42" });
  await answer("mise.run", { task: "deploy" }, { output: "using swordfish-42" });
  const stored = log.json(0, log.entries.length);
  expect(stored).not.toMatch(/north|swordfish|stored with/);
  expect(fixtureOf(JSON.parse(stored))).toEqual({
    now: "1970-01-01T00:00:00.000Z",
    mise: { env: { REGION: "[redacted]", API_KEY: "[redacted]" }, run: { deploy: { output: "using [redacted]" } } },
  });
});
