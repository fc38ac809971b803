import { fails, isUnfinished } from "../../fixtures/github/model/check-state.ts";
import { Commit } from "../../fixtures/github/model/commit.ts";

/** One PR on the simulator, and everything that people, CI and the network can do to it. */

export const LABEL = "automerge";
const WRITER = "maintainer";
const WORKFLOW_BOT = "github-actions[bot]";
const PAST_A_PAGE = 101;
const MERGE = { method: "PUT", path: "/merge" };

const RULES = {
  none: () => {},
  "required check": (repo) => repo.protect("main", { checks: ["test"] }),
  ruleset: (repo) => repo.ruleset("main", { checks: ["test"], conversationResolution: true }),
  "required review": (repo) => repo.protect("main", { reviews: 1 }),
  "up to date": (repo) => repo.protect("main", { checks: ["test"], strict: true }),
};

/** What a run is a try at. */
export const workOf = (run, { twins }) => (twins.has(run) ? `run ${run.id}` : run.workflow.name);

/** The newest real result of each piece of work on the head. A skip is no result. */
export const decidingChecks = (pr, truth) => {
  const { runs, statuses } = pr.headCommit.checks;
  const keyOf = ({ suite, name }) => `${suite.workflowRun ? workOf(suite.workflowRun, truth) : suite.app.slug} ${name}`;
  const results = runs.filter(({ state }) => state !== "skipped");
  return [...new Map(results.map((check) => [keyOf(check), check])).values(), ...statuses.values()];
};

export const openWorld = ({ sim, repo, clock }, history) => {
  RULES[history.rules](repo);
  repo.collaborator("reviewer").collaborator("triager", "triage");
  sim.token("person", { admin: history.isAdmin });
  sim.token("app", { login: "jouet[bot]", kind: "installation" });
  sim.token("workflow", { login: WORKFLOW_BOT, kind: "installation" });
  sim.latencyMs = history.latencyMs;
  const parent = repo.openPr({ head: "parent" });
  const pr = repo.openPr({
    ...(history.isFork && { fork: "stranger/widgets" }),
    ...(history.start === "on another PR's branch" && { base: parent.head }),
    draft: history.start.startsWith("draft"),
  });
  /** What really happened, where GitHub's own state does not say. */
  const truth = {
    /** Runs that do work of their own, though they share a workflow. */
    twins: new Set(),
    /** The commits that `--update` made. */
    updates: new Set(),
    /** The head on which CI has skipped its jobs for a draft, and not run since. */
    skippedHead: null,
    /** When the PR was reopened, until the run that this starts is there. */
    reopenedAt: null,
  };
  let isCalm = false;
  const faultEnds = [];
  let names = 0;
  /** The head's run of the CI workflow, once it has started. */
  let ci = null;

  const later = (seconds, change) => (seconds === 0 ? change() : sim.at(seconds * 1000, change));
  const finishLater = (job, { fails, seconds }) =>
    later(seconds, () => isUnfinished(job.state) && job.show().finish(fails ? "failure" : "success"));
  const fault = (options) => faultEnds.push(sim.fault(options));

  const skipCi = () => {
    const run = pr.workflowRun({ workflow: "CI" });
    for (const name of ["build", "test"]) run.job(name, "skipped");
    return run;
  };

  const startCi = (details) => {
    truth.skippedHead = pr.draft ? pr.headCommit : null;
    if (pr.draft) {
      pr.check("title", "success", { app: "titles" });
      return skipCi();
    }
    if (history.crowd === "checks") {
      for (let n = 0; n < PAST_A_PAGE; n++) pr.check(`shard ${n}`, "success", { app: "shards" });
    }
    ci = pr.workflowRun({ workflow: "CI" });
    ci.job("build", "success");
    // Nothing but the list of checks shows another App's check, whereas a job also shows in its run.
    const checks = [ci.job("test", "in_progress"), pr.check("coverage", "in_progress", { app: "coverage" })];
    const deciding = details.pick % 2;
    checks[1 - deciding].finish();
    finishLater(checks[deciding], details);
  };

  const startCiSoon = (seconds, details) => {
    const head = pr.headCommit;
    later(seconds, () => pr.headCommit === head && !ci && startCi(details));
  };

  /** The run that replaces CI's. Nobody reacts to a failure within a moment of it. */
  const runCiAgain = (details, started = () => {}) => {
    const replaced = ci;
    if (isUnfinished(ci.state)) ci.cancel();
    const hasFailed = ci.suite.runs.some(({ state }) => state === "failure");
    later(hasFailed ? 5 : 0, () => {
      started();
      if (ci !== replaced || isUnfinished(ci.state)) return;
      const jobs = ci.suite.latest();
      if (jobs.some(({ state, completedAt }) => state === "failure" && clock.now() - completedAt < 5000)) return;
      ci = pr.workflowRun({ workflow: "CI" });
      for (const { name } of jobs) finishLater(ci.job(name), details);
    });
  };

  const markReady = (details) => {
    if (!pr.draft) return;
    pr.setDraft(false);
    // CI that does not listen for this leaves its skips for good. Only a required job is then still owed.
    if (history.ciIgnoresReady) truth.skippedHead = null;
    else startCiSoon(details.pick * 6, details);
  };

  const push = (by, details) => {
    pr.push({ by, force: details.pick === 0 });
    pr.conflicting = false;
    ci = null;
    if (details.pick === 1) pr.staleRollupFor(2);
    if (details.pick === 2) pr.unknownFor(2);
    startCiSoon(details.pick === 3 ? 20 : 0, details);
  };

  const relabel = (by) => pr.unlabel(LABEL).label(LABEL, { by });
  const resolveThreads = () => {
    for (const thread of pr.threads) thread.resolve();
  };
  const lost = ({ pick }) => (pick % 2 ? "drop" : { status: 502 });

  const changes = {
    "push by a writer": (details) => push(WRITER, details),
    "push by the author": (details) => push(pr.author, details),
    "update forged in the fork": (details) => {
      if (!pr.isFork) return;
      const update = { message: "Merge branch 'main'", author: WORKFLOW_BOT, signedByGitHub: true };
      const files = { ...Object.fromEntries(pr.baseCommit.tree), [`unseen ${++names}`]: "code" };
      const commit = new Commit(repo, [pr.headCommit, pr.baseCommit], { ...update, files });
      pr.origin.repo.moveBranch(pr.head, commit, { by: WORKFLOW_BOT });
      ci = null;
      startCi(details);
    },
    "job re-run": (details) => {
      if (!ci || isUnfinished(ci.state)) return;
      const old = ci.suite.latest().find(({ name }) => name === "test");
      const job = old.rerun();
      if (details.pick === 0) for (const attempt of [old, job]) attempt.hide();
      finishLater(job, details);
    },
    "workflow run again": (details) => ci && runCiAgain(details),
    "run that skips the tests": ({ pick }) => {
      const run = ci && skipCi();
      if (pick > 1) run?.job("triage", "success");
    },
    "twin runs": (details) => {
      const options = { workflow: `Scan ${++names}`, event: details.pick % 2 ? "dynamic" : "pull_request" };
      const runs = [pr.workflowRun(options), pr.workflowRun(options)];
      for (const run of runs) truth.twins.add(run);
      finishLater(runs[0].job("analyze", "in_progress"), details);
      runs[1].job("analyze", "success");
    },
    "late check": (details) => finishLater(pr.check(`scan ${++names}`, "queued", { app: "scanner" }), details),
    "late status": ({ fails, seconds }) => {
      const [name, { checks }] = [`deploy ${++names}`, pr.headCommit];
      checks.status(name, "pending");
      later(seconds, () => checks.status(name, fails ? "failure" : "success"));
    },
    // A run that shows no pending job until the one that waited for the others is queued.
    "late job": (details) => {
      const run = pr.workflowRun({ workflow: `Release ${++names}` }).hold();
      run.job("prepare", "success");
      later(details.pick * 6, () => finishLater(run.release().job("publish"), details));
    },
    "changes requested": () => pr.review("changes_requested"),
    approval: () => pr.review("approved"),
    "new thread": () => pr.thread(),
    "threads resolved": resolveThreads,
    "label removed": () => pr.unlabel(LABEL),
    "label given again": () => relabel(WRITER),
    "label given by a triager": () => relabel("triager"),
    "blocking label": ({ pick }) => pr.label(pick % 2 ? "do-not-merge" : "WIP"),
    "base changed": () => pr.retarget(pr.base === "main" ? "release" : "main"),
    "base advanced": () => repo.commit({ files: [`other ${++names}`] }),
    "stacked by hand": () => pr.base !== parent.head && pr.retarget(parent.head),
    "parent merged": () => parent.state === "open" && parent.merge(),
    "made a draft": () => pr.draft || pr.setDraft(true),
    "marked ready": markReady,
    reopened: (details) => {
      pr.close().reopen();
      truth.reopenedAt = pr.timeline.at(-1).createdAt;
      const started = () => {
        truth.reopenedAt = null;
      };
      later(20, () => (ci ? runCiAgain(details, started) : started()));
    },
    conflict: () => {
      pr.conflicting = true;
    },
    "base moved under the merge": ({ pick }) => {
      pr.baseRaces = 1 + (pick % 2);
    },
    "merged by hand": () => pr.merge(),
    "server errors": ({ pick }) => fault({ times: pick + 1, respond: { status: [500, 502, 503][pick % 3] } }),
    "dropped connections": ({ pick }) => fault({ times: pick + 1, respond: "drop" }),
    "merge lost on the way": (details) => fault({ when: MERGE, respond: lost(details) }),
    "merge answer lost": (details) => fault({ when: MERGE, respond: lost(details), after: true }),
    "secondary rate limit": ({ seconds }) =>
      fault({
        forMs: (seconds + 1) * 1000,
        respond: { status: 403, headers: { "retry-after": String(seconds + 1) } },
      }),
    "primary rate limit": ({ seconds }) => {
      const reset = String(Math.ceil(clock.now() / 1000) + seconds + 1);
      const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
      fault({ forMs: (seconds + 1) * 1000, respond: { status: 403, headers } });
    },
  };

  if (history.crowd === "threads") for (let n = 0; n < PAST_A_PAGE; n++) pr.thread({ resolved: true });
  if (history.rules === "required review") pr.review("approved");
  const isRed = history.start === "red, and then skipped";
  startCi(isRed ? { fails: true, seconds: 0, pick: 0 } : history.firstCi);
  if (isRed) sim.at(5000, () => changes["run that skips the tests"](history.firstCi));
  if (history.rules === "up to date") changes["base advanced"]();
  if (history.start === "draft until just now") sim.at(1500, () => markReady(history.firstCi));
  sim.at(1000, () => pr.label(LABEL));

  return {
    pr,
    truth,

    /** Called once GitHub has made an update. Its CI often outlasts the run, so that a later run meets the commit. */
    updated() {
      truth.updates.add(pr.headCommit);
      ci = null;
      startCi({ pick: 0, fails: false, seconds: isCalm || history.firstCi.pick < 2 ? 8 : 200 });
    },

    change: (change) => changes[change.kind](change),

    /** GitHub answers truly and at once from here on. */
    calm() {
      isCalm = true;
      for (const end of faultEnds) end();
      pr.staleRollupFor(0).unknownFor(0).baseRaces = 0;
    },

    /** Failures are re-run, not erased, so their old attempts stay listed. */
    mend() {
      for (const check of decidingChecks(pr, truth).filter(({ state }) => fails(state))) {
        if (check.suite) check.rerun().finish();
        else pr.status(check.name);
      }
      resolveThreads();
      pr.review("approved");
      pr.conflicting = false;
      markReady({ pick: 0, fails: false, seconds: 0 });
      if (pr.base === parent.head) pr.retarget("main");
      pr.unlabel("do-not-merge").unlabel("wip");
      relabel(WRITER);
    },
  };
};
