import { fails, isUnfinished } from "../../fixtures/github/model/check-state.ts";

/** One PR on the simulator, and everything that people, CI and the network can do to it. */

export const LABEL = "automerge";
const WRITER = "maintainer";
const PAST_A_PAGE = 101;
const MERGE = { method: "PUT", path: "/merge" };

const RULES = {
  none: () => {},
  "required check": (repo) => repo.protect("main", { checks: ["test"] }),
  ruleset: (repo) => repo.ruleset("main", { checks: ["test"], conversationResolution: true }),
  "required review": (repo) => repo.protect("main", { reviews: 1 }),
};

export const openWorld = ({ sim, repo, clock }, history) => {
  RULES[history.rules](repo);
  repo.collaborator("reviewer").collaborator("triager", "triage");
  sim.token("token", { admin: history.isAdmin });
  sim.latencyMs = history.latencyMs;
  const pr = repo.openPr(history.isFork ? { fork: "stranger/widgets" } : {});
  const faultEnds = [];
  let names = 0;
  /** The head's run of the CI workflow, once it has started. */
  let ci = null;

  const later = (seconds, change) => (seconds === 0 ? change() : sim.at(seconds * 1000, change));
  const finishLater = (job, { fails, seconds }) =>
    later(seconds, () => isUnfinished(job.state) && job.show().finish(fails ? "failure" : "success"));
  const fault = (options) => faultEnds.push(sim.fault(options));

  const startCi = (details) => {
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

  const push = (by, details) => {
    const head = pr.push({ by, force: details.pick === 0 });
    pr.conflicting = false;
    ci = null;
    if (details.pick === 1) pr.staleRollupFor(2);
    if (details.pick === 2) pr.unknownFor(2);
    later(details.pick === 3 ? 20 : 0, () => pr.headCommit === head && !ci && startCi(details));
  };

  const relabel = (by) => pr.unlabel(LABEL).label(LABEL, { by });
  const resolveThreads = () => {
    for (const thread of pr.threads) thread.resolve();
  };
  const lost = ({ pick }) => (pick % 2 ? "drop" : { status: 502 });

  const changes = {
    "push by a writer": (details) => push(WRITER, details),
    "push by the author": (details) => push(pr.author, details),
    "job re-run": (details) => {
      if (!ci || isUnfinished(ci.state)) return;
      const old = ci.suite.latest().find(({ name }) => name === "test");
      const job = old.rerun();
      if (details.pick === 0) for (const attempt of [old, job]) attempt.hide();
      finishLater(job, details);
    },
    "workflow run again": (details) => {
      if (!ci) return;
      const jobs = ci.suite.latest();
      if (isUnfinished(ci.state)) ci.cancel();
      ci = pr.workflowRun({ workflow: "CI" });
      for (const { name } of jobs) finishLater(ci.job(name), details);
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
    "made a draft": () => pr.setDraft(true),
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
  startCi(history.firstCi);
  sim.at(1000, () => pr.label(LABEL));

  return {
    pr,
    change: (change) => changes[change.kind](change),

    /** GitHub answers truly and at once from here on. */
    calm() {
      for (const end of faultEnds) end();
      pr.staleRollupFor(0).unknownFor(0).baseRaces = 0;
    },

    /** Failures are re-run, not erased, so their old attempts stay listed. */
    mend() {
      for (const check of pr.headCommit.checks.current.filter(({ state }) => fails(state))) {
        if (check.suite) check.rerun().finish();
        else pr.status(check.name);
      }
      resolveThreads();
      pr.review("approved");
      pr.conflicting = false;
      if (pr.draft) pr.setDraft(false);
      pr.unlabel("do-not-merge").unlabel("wip");
      relabel(WRITER);
    },
  };
};
