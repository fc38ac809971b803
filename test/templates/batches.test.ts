import { describe, expect, test } from "vitest";
import { session } from "../support/session.ts";
import { DAY, REFUSED, template } from "./setup.ts";

const FAULTS = [{ respond: REFUSED }, { respond: { status: 502 } }, { respond: "drop", after: true }];

describe("stale-prs", () => {
  const quiet = async (count) => {
    const me = template("stale-prs");
    const prs = Array.from({ length: count }, () => me.repo.openPr());
    await me.pass(40 * DAY);
    const standing = () => prs.map(({ labels, comments }) => `${labels} ${comments.length}`);
    return { ...me, prs, standing };
  };

  test.each(["comments", "labels"].flatMap((path) => FAULTS.map((fault) => [path, fault])))(
    "when one PR's %s meet %j, the rest go on and the next run finishes it, with no saved state",
    async (path, fault) => {
      const { sim, run, pass, standing, kept } = await quiet(2);
      sim.fault({ when: { method: "POST", path: `/issues/1/${path}` }, ...fault });
      expect(await run("--yes")).toMatchObject({
        code: 5,
        text: expect.stringMatching(/#1 failed: .*#2 is stale.*not done: #1/s),
      });
      expect(standing()).not.toContain("stale 0");
      for (const _ of [1, 2]) {
        await pass(DAY);
        kept.state = undefined;
        expect((await run("--yes")).code).toBe(0);
        expect(standing()).toEqual(["stale 1", "stale 1"]);
      }
    },
  );

  test("a PR that wakes before it got its label is left alone", async () => {
    const { sim, run, pass, prs } = await quiet(1);
    sim.fault({ when: { path: "/labels" }, respond: REFUSED });
    await run("--yes");
    await pass(DAY);
    prs[0].comment("Still on it");
    await run("--yes");
    expect(prs[0].labels).toEqual([]);
  });

  test("a label that waited out a rate limit is nobody's activity", async () => {
    const { sim, run, standing } = await quiet(1);
    const body = { message: "You have exceeded a secondary rate limit" };
    sim.fault({ when: { path: "/labels" }, respond: { status: 403, headers: { "retry-after": "60" }, body } });
    for (const _ of [1, 2]) expect((await run("--yes")).code).toBe(0);
    expect(standing()).toEqual(["stale 1"]);
  });

  test("someone else's comment with the marker is no warning", async () => {
    const { run, prs } = await quiet(1);
    prs[0].comment("<!-- stale-prs -->");
    await run("--yes");
    expect(prs[0].labels).toEqual([]);
  });

  test("a PR that woke is not closed on its old warning when someone labels it by hand", async () => {
    const { run, pass, prs } = await quiet(1);
    await run("--yes");
    await pass(DAY);
    prs[0].push();
    await run("--yes");
    await pass(20 * DAY);
    prs[0].label("stale");
    await run("--yes", "--close-after=14");
    expect(prs[0].state).toBe("open");
  });

  test("a locked PR is passed over", async () => {
    const { run, prs, standing } = await quiet(2);
    prs[0].locked = true;
    expect([(await run("--yes")).code, standing()]).toEqual([0, [" 0", "stale 1"]]);
  });

  test("refused PRs do not use up the limit of 30, and half-done ones do", async () => {
    const { sim, run, prs } = await quiet(35);
    sim.fault({ when: { method: "POST", path: "/comments" }, times: 3, respond: REFUSED });
    sim.fault({ when: { path: "/labels" }, times: 99, respond: REFUSED });
    await run("--yes");
    expect(prs.filter(({ comments }) => comments.length > 0)).toHaveLength(30);
  });

  test("a flag that holds one value cannot be repeated", async () => {
    await expect(template("stale-prs").run("--label=a", "--label=b")).rejects.toThrow(/--label/);
  });
});

test.each(FAULTS)("rerun-flaky goes on after %j, and tries each run exactly once more", async (fault) => {
  const { sim, repo, run } = template("rerun-flaky");
  const runs = [1, 2].map(() => repo.openPr().workflowRun().job("e2e", "failure").suite.workflowRun);
  sim.fault({ when: { method: "POST" }, ...fault });
  expect(await run("--yes")).toMatchObject({
    code: 5,
    text: expect.stringMatching(/#1 failed; trying again\nnot done: CI on #2/),
  });
  expect((await run("--yes")).code).toBe(0);
  for (const one of runs) one.finish("success");
  expect((await run("--yes")).text).toMatch(/#2 was flaky.*#1 was flaky/s);
});

test("ci-watch watches every branch, though one cannot be read", async () => {
  const { sim, repo, run } = template("ci-watch");
  for (const branch of ["a", "b"])
    repo.commit({ branch }).checks.workflowRun({ event: "push" }, { repo, branch }).job("test", "failure");
  sim.fault({ when: { path: /branch=a/ }, respond: REFUSED });
  const watch = () => run("--branch=a", "--branch=b");
  expect(await watch()).toMatchObject({
    code: 5,
    text: expect.stringMatching(/^cannot read the runs of a.*\nCI is failing on b/),
  });
  expect(await watch()).toMatchObject({ code: 10, text: expect.stringMatching(/^CI is failing on a: \S+\n$/) });
});

test("deploy-watch follows every environment, and stops when all are live", async () => {
  const { sim, repo, run, kept } = template("deploy-watch");
  const [a, b] = ["a", "b"].map((environment) => repo.deploy({ environment, state: "in_progress" }));
  sim.fault({ when: { path: /environment=a/ }, respond: REFUSED });
  const watch = () => run("--environment=a", "--environment=b");
  expect(await watch()).toMatchObject({ code: 5, text: expect.stringMatching(/deployments of a: .*\nb: main/) });
  b.status("success");
  expect([(await watch()).code, kept.stops]).toEqual([0, 0]);
  a.status("success");
  expect([(await watch()).code, kept.stops]).toEqual([0, 1]);
});

test("pr-babysitter follows every author, and does not forget a PR that it could not read", async () => {
  const { sim, repo, run } = template("pr-babysitter");
  const [first, second] = ["mona", "hubot"].map((author) => repo.openPr({ author }));
  const watch = () => run("--author=mona", "--author=hubot");
  expect((await watch()).text).toMatch(/widgets#1 .*widgets#2 /s);
  first.merge();
  second.check("test", "failure");
  const endFault = sim.fault({
    when: ({ body }) => body.includes("pullRequest(number"),
    times: 99,
    respond: REFUSED,
  });
  expect(await watch()).toMatchObject({
    code: 5,
    text: expect.stringMatching(/cannot read acme\/widgets#1.*1 failing/s),
  });
  endFault();
  expect((await watch()).text).toContain("#1 Change 1: Merged");
});

test("morning-cron briefs on the rest when a PR cannot be read, and exits 5", async () => {
  const { sim, repo, joue, routines } = template("morning-cron");
  repo.openPr({ title: "Readable" });
  repo.openPr({ title: "Hidden" });
  const transport = async (request, signal) => {
    const response = await sim.transport(request, signal);
    const answer = JSON.parse(response.body);
    const nodes = answer.data?.l0?.nodes;
    if (!nodes) return response;
    const at = nodes.findIndex(({ title }) => title === "Hidden");
    nodes[at] = null;
    answer.errors = [{ type: "FORBIDDEN", path: ["l0", "nodes", at], message: "Not for you" }];
    return { ...response, body: JSON.stringify(answer) };
  };
  expect(await joue("morning-cron", { transport, routines })).toMatchObject({
    code: 5,
    text: expect.stringMatching(/#1 Readable.*Cannot be read \(1\).*Not for you/s),
  });
});

test("auto-land needs every label, passes land's flags on, and goes on after a refused merge", async () => {
  const { sim, repo, run, pass } = template("auto-land");
  for (const labels of [["a"], ["b"], ["a", "b"], ["a", "b"]]) {
    const pr = repo.openPr({ labels });
    pr.check("test");
    pr.check("flaky", "failure");
  }
  await pass(3600);
  sim.fault({ when: { method: "PUT" }, respond: REFUSED });
  const { code, text } = await run("--yes", "--label=a", "--label=b", "--ignore=flaky");
  expect([code, sim.merges.map(({ pr }) => pr.number)]).toEqual([4, [4]]);
  expect(text).toMatch(/#3: refused: .*Not for you/);
});

test("pr-next lists what each --search finds, and each PR once", async () => {
  const { repo, joue } = session();
  for (const labels of [["a"], ["b"], ["a", "b"], []]) repo.openPr({ labels });
  const { json } = await joue("pr-next", "--search=label:a", "--search=label:b");
  expect(json.prs.map(({ number }) => number).sort()).toEqual([1, 2, 3]);
});
