import { expect } from "vitest";
import { concurrently as test } from "../support/concurrent.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";
import { ACTING, AUTO_LAND, atRest, ECHO, entry, gauge, give, WATCHED, writes } from "./setting.ts";

const postgres = postgresOfFile();

/** A PR whose jobs are running, an automation that runs on each `pr.changed`, and a count of the wakes. */
const running = async (count, more = "", env = {}) => {
  const me = await inProcessOperator({ env: { ...WATCHED, ...env } });
  const { repo, app } = me;
  give(repo, entry("changed", '{ github = "pr.changed" }') + more, { changed: ECHO, each: ECHO });
  const service = await me.serve();
  const pr = repo.openPr();
  const workflow = pr.workflowRun();
  const jobs = Array.from({ length: count }, (_, at) => workflow.job(`job ${at}`, "in_progress"));
  await atRest(service, app);
  const wakes = [];
  service.engine.parts.bus.on("wake", (wake) => wakes.push(wake));
  const changes = async () => (await me.runs("acme/widgets/changed")).length;
  const before = await changes();
  /** The runs and the wakes since the jobs began. */
  const looks = async () => {
    await atRest(service, app);
    return [(await changes()) - before, wakes.length];
  };
  const unheard = (change) => {
    app.muted = true;
    change();
    app.muted = false;
  };
  return { ...me, service, pr, workflow, jobs, looks, unheard };
};

test("jobs that end while another runs make one look a minute later, and each still fires `check_run`", async () => {
  const { jobs, clock, looks, runs } = await running(4, entry("each", '{ github = "check_run.completed" }'));
  for (const job of jobs.slice(1)) job.finish();
  expect(await looks()).toEqual([0, 0]);
  expect(await runs("acme/widgets/each")).toHaveLength(3);
  clock.skip(60_000);
  await eventually(async () => expect(await looks()).toEqual([1, 1]));
  expect(await runs("acme/widgets/each")).toHaveLength(3);
});

test("the first failure is looked at at once, and the jobs that are cancelled after it are not", async () => {
  const { jobs, looks } = await running(4);
  jobs[0].finish("failure");
  expect(await looks()).toEqual([1, 1]);
  for (const job of jobs.slice(1, 3)) job.finish("cancelled");
  expect(await looks()).toEqual([1, 1]);
});

test("a suite's end makes up for a job whose webhook was lost", async () => {
  const { jobs, looks, unheard } = await running(2);
  unheard(() => jobs[0].finish());
  jobs[1].finish();
  expect((await looks())[0]).toBeGreaterThan(0);
});

test("a job whose start is heard of after its end does not count as running", async () => {
  const { app, jobs, workflow, looks, unheard } = await running(1);
  let started: object;
  unheard(() => {
    const late = workflow.hold().job("late", "in_progress");
    started = app.payload("check_run", "created", late);
    late.finish();
    jobs.push(late);
  });
  await app.send("check_run", app.payload("check_run", "completed", jobs[1]));
  await app.send("check_run", started);
  expect(await looks()).toEqual([0, 0]);
  jobs[0].finish();
  expect(await looks()).toEqual([1, 1]);
});

test("a pending status counts as a running job", async () => {
  const { pr, jobs, looks } = await running(1);
  pr.status("deploy", "pending");
  expect(await looks()).toEqual([0, 0]);
  jobs[0].finish();
  expect(await looks()).toEqual([0, 0]);
  pr.status("deploy", "success");
  expect(await looks()).toEqual([1, 1]);
});

test("a look that is put off outlasts the service", async () => {
  const { service, app, sim, jobs, clock, serve, runs } = await running(2);
  jobs[0].finish();
  await atRest(service, app);
  await service.stop();
  sim.fault({ when: { body: "fragment swept" }, respond: { status: 403 }, times: Infinity });
  await serve();
  clock.skip(60_000);
  await eventually(async () => expect((await runs())[0].json.event.action).toMatch(/^(check|workflow)_run/));
});

withPostgres("a service knows of the running jobs that another heard of, and one of them fires the look", async () => {
  const me = await running(3, "", { JOUET_DATABASE_URL: await (await postgres()).database() });
  const { app, jobs, clock, serve, runs } = me;
  const second = await serve();
  const afterJobs = async () => {
    await atRest(second, app);
    return (await runs()).filter(({ json }) => /^(check|workflow)_/.test(json?.event.action));
  };
  for (const job of jobs.slice(1)) job.finish();
  expect(await afterJobs()).toEqual([]);
  clock.skip(60_000);
  await eventually(async () => expect((await afterJobs()).map(({ fires }) => fires ?? 1)).toEqual([1]));
});

test("a landing that ignores the job that is still running is 15 seconds late at most", async () => {
  const { repo, app, clock, serve } = await inProcessOperator({ env: WATCHED });
  give(repo, AUTO_LAND.replace('"--yes"', '"--yes", "--ignore", "slow"'));
  const service = await serve();
  app.muted = true;
  const pr = repo.openPr({ labels: ["automerge"] });
  const failed = pr.check("test", "failure");
  app.muted = false;
  pr.check("slow", "in_progress");
  pr.label("urgent");
  await atRest(service, app);
  failed.rerun().finish();
  await atRest(service, app);
  expect(pr.state).toBe("open");
  clock.skip(15_000);
  await eventually(() => expect(pr.state).toBe("merged"));
});

/** A labelled PR whose landing is parked while its jobs run. `pass` lets time go by, and the service catch up. */
const landing = async (count, toml = AUTO_LAND, routines = {}) => {
  const { repo, sim, app, clock, serve } = await inProcessOperator({ env: WATCHED });
  give(repo, toml, routines);
  const service = await serve();
  await eventually(() => expect(sim.sent({ body: "labels(" })).not.toEqual([]));
  const from = sim.requests.length;
  const pr = repo.openPr({ labels: ["automerge"] });
  const workflow = pr.workflowRun();
  const jobs = Array.from({ length: count }, (_, at) => workflow.job(`job ${at}`, "in_progress"));
  const caughtUp = async () => {
    await app.settled();
    await eventually(async () => {
      for (const name of ["inbox_deliveries", "runs_working"]) expect(await gauge(service, name)).toBe(0);
    });
  };
  await eventually(async () => expect(await gauge(service, "runs_waiting")).toBe(1));
  await caughtUp();
  return {
    app,
    pr,
    jobs,
    async pass(ms) {
      await caughtUp();
      clock.skip(ms);
    },
    merged: () => eventually(() => expect(pr.state).toBe("merged")),
    /** The requests since the PR was opened, less the sweeps' own, which are sent with or without it. */
    async cost() {
      await atRest(service, app);
      const isSweeps = ({ path, body }) =>
        path.startsWith("/installation/") || /fragment swept|query:\$l|labels:\$l|automations\.toml/.test(body);
      return sim.requests.slice(from).filter((request) => request.counted && !isSweeps(request)).length;
    },
  };
};

// They cost 35 and 40. A webhook that comes just as the landing parks can add one look.
for (const [length, gapMs, most] of [
  ["15 seconds", 375, 40],
  ["29 minutes", 43_500, 45],
]) {
  test(`a matrix of 200 jobs that takes ${length} lands for ${most} requests at most`, async () => {
    const { jobs, pass, merged, cost } = await landing(200);
    while (jobs.length > 0) {
      await pass(gapMs);
      for (const job of jobs.splice(0, 5)) job.finish();
    }
    await merged();
    expect(await cost()).toBeLessThanOrEqual(most);
  });
}

test("a landing is four minutes late at most when a job and its suite end unheard", async () => {
  const { app, pr, jobs, pass, merged } = await landing(3);
  const deploy = pr.check("deploy", "in_progress");
  for (const job of jobs.slice(1)) {
    await pass(170_000);
    job.finish();
  }
  await pass(1000);
  app.muted = true;
  jobs[0].finish();
  app.muted = false;
  deploy.finish();
  await pass(240_000);
  await merged();
});

test("a routine that ignores jobs in its own code lands while their webhooks keep coming", async () => {
  const own = writes('jouet.pr_land({ wait = true, ignore = { "job 1*" } })');
  const { jobs, pass, merged } = await landing(
    12,
    entry("own", '{ github = "pr.changed", labels = ["automerge"] }', ACTING),
    { own },
  );
  for (const job of [jobs[0], ...jobs.slice(2, 11)]) job.finish();
  await pass(15_000);
  await merged();
});
