import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { payloadOf } from "../../fixtures/github/apps/payloads.ts";
import { addCi, leftovers, openGreenPr } from "../../fixtures/queue.ts";
import { ACTION_REFERENCE } from "../../runtime/base/project.ts";
import { fitsGlob } from "../../runtime/base/text/glob.ts";
import { readWorkflows } from "../../runtime/workflows/read.ts";
import { runAct } from "../action/act.ts";
import { commitAll, dependabotUpdate, METADATA } from "../action/runner.ts";
import { ROOT, scratch, TOKEN, write } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { maintainer } from "./maintainer.ts";

const APP_TOKEN = "ghs_app";

/** Stands in for actions/create-github-app-token, which act would have to download. */
const TOKEN_ACTION = `name: Token
description: Gives a fixed token
inputs: { app-id: { description: ID }, private-key: { description: Key } }
outputs: { token: { description: Token, value: ${APP_TOKEN} } }
runs: { using: composite, steps: [{ run: "true", shell: bash }] }
`;

/** GitHub's part, which act leaves out: which workflows an event starts, their checks, and the event for their end. */
const actionsFor = ({ cwd, url, repo }) => {
  const action = scratch();
  for (const path of ["action.yml", "dist", METADATA.runs.main])
    cpSync(join(ROOT, path), join(action, path), { recursive: true });
  const { workflows } = readWorkflows(cwd);
  const tokenAction = scratch();
  write(join(tokenAction, "action.yml"), TOKEN_ACTION);
  const localActions = [`${ACTION_REFERENCE}=${action}`, `actions/create-github-app-token@v3=${tokenAction}`];

  const listensTo = ({ events }, name, { action, workflow_run: run }) => {
    const filters = events.get(name);
    const types = filters?.types ?? (name === "pull_request" ? ["opened", "synchronize", "reopened"] : [action]);
    return (
      filters &&
      types.includes(action) &&
      (filters.workflows?.includes(run.name) ?? true) &&
      (filters.branches?.some((pattern) => fitsGlob(pattern, run.head_branch)) ?? true)
    );
  };

  /** Gives the names of the workflows whose job ran. */
  const fire = async (name, eventAction, subject) => {
    const payload = payloadOf({ event: name, action: eventAction, subject, by: "maintainer" });
    const ran = [];
    for (const workflow of workflows.filter((each) => listensTo(each, name, payload))) {
      const flags = ["--workflows", workflow.path, ...localActions.flatMap((each) => ["--local-repository", each])];
      const { code, stdout, stderr } = await runAct({ project: cwd, url, repo, event: { name, payload }, flags });
      expect(code, stdout + stderr).toBe(0);
      const hasRun = stdout.includes("Job succeeded");
      if (hasRun) ran.push(workflow.name);
      // Only these runs are checks on the PR.
      if (name !== "pull_request") continue;
      const conclusion = hasRun ? "success" : "skipped";
      const run = subject.workflowRun({ workflow: workflow.name, event: name });
      run.job(workflow.jobs[0].checkName, conclusion);
      ran.push(...(await fire("workflow_run", "completed", run.finish(conclusion))));
    }
    return ran;
  };
  return { workflows, fire };
};

needs("act")(
  "under act, what init writes lands a PR of the repository, a fork's and Dependabot's, without pull_request_target",
  async () => {
    const me = await maintainer();
    const { sim, repo } = me;
    expect((await me.init("--yes", "--dependencies")).code).toBe(0);
    commitAll(me.cwd);
    const { workflows, fire } = actionsFor(me);
    expect(workflows.filter(({ events }) => events.has("pull_request_target"))).toEqual([]);
    const { permissions } = me.written("jouet-land");
    sim.token(TOKEN, {
      kind: "installation",
      unlisted: "none",
      permissions: Object.fromEntries(
        Object.entries(permissions).map(([key, level]) => [key.replace("-", "_"), level]),
      ),
    });
    const passCi = (pr) => {
      const run = pr.workflowRun({ workflow: "CI" });
      run.job("test", "success");
      return run;
    };

    // The label comes first, and the end of CI lands it.
    const own = repo.openPr({ labels: ["automerge"] });
    expect(await fire("workflow_run", "completed", passCi(own))).toEqual(["jouet-land"]);
    expect(own.state).toBe("merged");

    // CI has ended before any label. The branch has the name of the default one, as many forks' do.
    const fork = repo.openPr({ fork: "mona/widgets", head: "main" });
    passCi(fork);
    // A label in the same second as the push would not approve it.
    await new Promise((resolve) => setTimeout(resolve, 1000));
    fork.label("bug");
    expect(await fire("pull_request", "labeled", fork)).toEqual([]);
    fork.label("automerge");
    expect(await fire("pull_request", "labeled", fork)).toEqual(["jouet-wake", "jouet-land"]);
    expect(fork.state).toBe("merged");

    const update = repo.openPr(dependabotUpdate("minor"));
    const ci = passCi(update);
    expect(await fire("workflow_run", "completed", ci)).toEqual(["jouet-land-dependencies", "jouet-land"]);

    expect(sim.merges).toMatchObject([own, fork, update].map(({ sha }) => ({ sha })));
  },
);

needs("act")(
  "under act, an outside check or a run that is held for approval starts landing, and what is still pending does not",
  async () => {
    const me = await maintainer({});
    await me.init("--yes");
    commitAll(me.cwd);
    const { fire } = actionsFor(me);
    const [first, second] = [1, 2].map(() => me.repo.openPr({ labels: ["automerge"] }));

    expect(await fire("status", undefined, first.status("build", "pending"))).toEqual([]);
    expect(await fire("status", undefined, first.status("build", "success"))).toEqual(["jouet-land"]);

    second.status("build", "success");
    const wake = second.workflowRun({ workflow: "jouet-wake" });
    expect(await fire("workflow_run", "requested", wake.hold("queued"))).toEqual([]);
    expect(await fire("workflow_run", "requested", wake.finish("action_required"))).toEqual(["jouet-land"]);
    expect([first.state, second.state]).toEqual(["merged", "merged"]);
  },
);

needs("act")("under act, what init --queue writes tests two PRs together and merges them", async () => {
  const me = await maintainer();
  const { sim, repo } = me;
  expect((await me.init("--yes", "--queue")).code).toBe(0);
  commitAll(me.cwd);
  const { fire } = actionsFor(me);
  sim.token(APP_TOKEN, { login: "lander[bot]" });
  const ends = [];
  const runs = addCi(sim, repo, { finish: (end) => ends.push(end) });
  const prs = [openGreenPr(repo), openGreenPr(repo)];

  expect(await fire("pull_request", "labeled", prs[1])).toEqual(["jouet-wake", "jouet-queue"]);
  expect({ runs: runs.length, merges: sim.merges }).toEqual({ runs: 1, merges: [] });

  ends[0]();
  expect(await fire("workflow_run", "completed", runs[0].job.suite.workflowRun)).toEqual(["jouet-queue"]);
  expect(sim.merges).toMatchObject(prs.map(({ sha }) => ({ sha })));
  expect(leftovers(repo)).toEqual([]);
});
