import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addCi, isCandidate, leftovers, openGreenPr } from "../../fixtures/queue.ts";
import { dependabotUpdate, pullRequest, runner, SCHEDULE } from "../action/runner.ts";
import { maintainer } from "../init/maintainer.ts";
import { AUTO_LAND, atRest, entry, give, reads, WATCHED } from "../service/setting.ts";
import { start, write } from "../support/cli.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { eventually } from "../support/service.ts";
import { needs } from "../support/tools.ts";

const TEN = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

/** CI whose runs end when the test says so. */
const manualCi = (sim, repo) => {
  const ends: (() => void)[] = [];
  const runs = addCi(sim, repo, { finish: (end) => ends.push(end) });
  return { runs, finish: () => ends.splice(0).map((end) => end()) };
};

const tenBehind = (repo) => {
  for (const _ of TEN) openGreenPr(repo);
  repo.writeFile("newer", "");
  repo.protect("main", { checks: ["test"], strict: true });
};

const numbers = (list) => list.map(({ pr }) => pr.number);

/** The automations that `jouet init --queue --service` writes. */
const queueAutomations = async () => {
  const { init, cwd } = await maintainer();
  await init("--yes", "--queue", "--service");
  return readFileSync(join(cwd, ".jouet/automations.toml"), "utf8");
};

const service = async (toml, routines = {}) => {
  const me = await inProcessOperator({ env: WATCHED });
  give(me.repo, toml, routines);
  return { ...me, ci: manualCi(me.sim, me.repo) };
};

test("the service runs the queue on webhooks, its gates bind the merges, and its other automations leave candidates alone", async () => {
  const policy = reads('if joue.event.pr == 3 then return "no", 1 end');
  const toml = `${await queueAutomations()}\n${entry("policy", '{ github = "pr.changed" }', 'report = "check"')}`;
  const { sim, repo, app, ci, serve, runs, automation } = await service(toml, { policy });
  repo.protect("main", { checks: ["test", "jouet / policy"] });
  const running = await serve();
  const prs = [1, 2, 3, 4].map((number) => repo.openPr({ number }));
  repo.writeFile("newer", "");
  for (const pr of prs) pr.label("automerge").workflowRun().job("test", "success");
  const isQueued = (pr) => pr.comments[0]?.body.includes("Under test");
  await eventually(() => expect(prs.map(isQueued), running.output.stdout).toEqual([true, true, false, true]));

  // A paused gate shows in no check, so only the service can hold the merge.
  await automation("pause", "acme/widgets/policy");
  ci.finish();
  await eventually(() => expect(prs[0].comments[0].body).toContain("is paused"));
  expect(sim.merges).toEqual([]);

  await atRest(running, app);
  await automation("resume", "acme/widgets/policy");
  await eventually(() => {
    ci.finish();
    expect(numbers(sim.merges).sort(), running.output.stdout).toEqual([1, 2, 4]);
  });
  await atRest(running, app);
  expect(leftovers(repo)).toEqual([]);
  const drafts = repo.prs.filter(isCandidate).map(({ number }) => number);
  expect((await runs("acme/widgets/policy")).filter(({ pr }) => drafts.includes(pr))).toEqual([]);
});

test.each([
  ["the queue", queueAutomations],
  ["land --update", async () => AUTO_LAND.replace('"--yes"', '"--yes", "--update"')],
])("in the service, %s takes ten PRs through a base that must be up to date in ten runs, in order", async (_, toml) => {
  const { sim, repo, ci, serve } = await service(await toml());
  tenBehind(repo);
  const running = await serve();
  repo.writeFile("an event", "");
  for (const count of TEN) {
    await eventually(() => expect(numbers(ci.runs), running.output.stdout).toEqual(TEN.slice(0, count)));
    ci.finish();
  }
  await eventually(() => expect(numbers(sim.merges)).toEqual(TEN));
  expect(numbers(ci.runs)).toEqual(TEN);
});

test.each([
  ["queue", "--yes"],
  ["land", "--yes --label automerge --update --all --timeout 0"],
])("in the Action, %s does the same", async (routine, args) => {
  const { sim, repo, step } = await runner();
  const { runs, finish } = manualCi(sim, repo);
  sim.token("ghs_app", { login: "lander[bot]" });
  tenBehind(repo);
  for (let events = 0; events <= TEN.length; events++) {
    finish();
    await step(SCHEDULE, { routine, args, token: "ghs_app" });
  }
  expect({ runs: numbers(runs), merged: numbers(sim.merges) }).toEqual({ runs: TEN, merged: TEN });
});

test.each([
  ["--label automerge", {}],
  ["--update-type patch", dependabotUpdate("patch")],
])(
  "in a workflow that runs only on each PR's own events, land --update %s hands the turn on",
  async (flags, options) => {
    const { sim, repo, step } = await runner();
    const { runs, finish } = manualCi(sim, repo);
    sim.token("ghs_app", { login: "lander[bot]" });
    const prs = [1, 2, 3].map((number) => openGreenPr(repo, { ...options, head: `change-${number}` }));
    repo.writeFile("newer", "");
    repo.protect("main", { checks: ["test"], strict: true });
    const land = (pr) =>
      step(pullRequest(pr), { routine: "land", args: `--yes --update --timeout 0 ${flags}`, token: "ghs_app" });

    await land(prs[2]);
    for (const [at, pr] of prs.entries()) {
      expect(numbers(runs)).toEqual(TEN.slice(0, at + 1));
      finish();
      await land(pr);
    }
    expect({ runs: numbers(runs), merged: numbers(sim.merges) }).toEqual({ runs: [1, 2, 3], merged: [1, 2, 3] });
  },
);

test("the Action refuses the job's own token, and any door carries on from another's pass", async () => {
  const { sim, repo, step } = await runner();
  const { finish } = manualCi(sim, repo);
  const prs = [openGreenPr(repo), openGreenPr(repo)];
  expect(await step(SCHEDULE, { routine: "queue", args: "--yes" })).toMatchObject({
    code: 1,
    log: expect.stringContaining("GITHUB_TOKEN"),
  });
  sim.token("ghs_app", { login: "lander[bot]" });
  expect((await step(SCHEDULE, { routine: "queue", args: "--yes", token: "ghs_app" })).code).toBe(0);
  finish();
  await step(SCHEDULE, { routine: "queue", args: "--yes", token: "ghp_person" });
  expect({ merged: numbers(sim.merges), comments: prs[0].comments.length }).toEqual({ merged: [1, 2], comments: 1 });
});

test("jouet init --queue writes workflows that doctor accepts, and doctor says what an up-to-date rule costs", async () => {
  const { init, jouet, repo, folder, written } = await maintainer();
  repo.ruleset("main", { checks: ["test"], strict: true });
  const { json } = await init("--yes", "--queue", "--json");
  expect(json.files.map(({ path }) => path)).toEqual([
    ".github/workflows/jouet-wake.yml",
    ".github/workflows/jouet-queue.yml",
  ]);
  expect(written("jouet-queue").jobs.queue.steps[1].with).toMatchObject({
    routine: "queue",
    args: "--yes --label automerge",
  });
  for (const name of ["ci", "jouet-wake", "jouet-queue"])
    repo.writeFile(`.github/workflows/${name}.yml`, readFileSync(join(folder, `${name}.yml`), "utf8"));
  const { stdout } = await jouet("doctor");
  expect(stdout).toContain("0 failures");
  expect(stdout).toMatch(/ten PRs take ten rounds of CI.*`joue queue`/);

  const path = join(folder, "jouet-queue.yml");
  write(path, readFileSync(path, "utf8").replace(/^ +token: .*\n/m, ""));
  expect((await jouet("doctor")).stdout).toContain("runs the queue with GITHUB_TOKEN");
});

needs("actionlint")("the queue's workflows pass actionlint", async () => {
  const { init, cwd } = await maintainer({});
  await init("--yes", "--queue");
  expect(await start("actionlint", [], { cwd, env: { PATH: process.env.PATH } })).toMatchObject({
    code: 0,
    stdout: "",
  });
});

test("jouet init --queue does not hand the merge button to a routine of the repository's that is named queue", async () => {
  const { init, cwd, folder } = await maintainer();
  write(join(cwd, ".jouet/routines/queue.luau"), reads("return 1"));
  const { code, stderr } = await init("--yes", "--queue");
  expect({ code, stderr }).toEqual({ code: 4, stderr: expect.stringContaining("in place of the merge queue") });
  expect(readdirSync(folder)).toEqual(["ci.yml"]);
});

test("jouet init --queue wakes the queue when a person closes a candidate, and says what lands past it", async () => {
  const { init, written } = await maintainer();
  const { stdout } = await init("--yes", "--queue", "--dependencies");
  expect(stdout).toContain("land PRs without the queue");
  expect(written("jouet-wake").jobs["jouet-wake"].if).toMatch(/\|\|\n.*'closed'.*head_ref, 'jouet\/queue\/'/);
});

test("at a terminal, joue queue --wait takes ten PRs through a base that must be up to date in ten runs, in order", async () => {
  const { sim, repo, joue } = await maintainer();
  const runs = addCi(sim, repo, { finish: (end) => setImmediate(end) });
  tenBehind(repo);
  const { code, stderr } = await joue("queue", "--yes", "--wait", "--interval", "1s");
  expect({ code, runs: numbers(runs), merged: numbers(sim.merges) }, stderr).toEqual({
    code: 0,
    runs: TEN,
    merged: TEN,
  });
});

test("at a terminal, a misspelt --into is not taken for an empty queue", async () => {
  const { repo, joue } = await maintainer();
  openGreenPr(repo);
  expect((await joue("queue", "--into", "mian")).stdout).toBe("no open PR into mian carries the label automerge\n");
});
