import { mergedFiles } from "../../fixtures/github/model/tree.ts";
import { session } from "../support/session.ts";

export const LABEL = "automerge";
export const CI_MS = 10 * 60_000;

export const isCandidate = (pr) => pr.head.startsWith("jouet/queue/") && !pr.isFork;

/** A file named `broken-…` fails by itself, and two named `pair-X-…` with the same X fail together. */
export const isBroken = (paths: string[]): boolean => {
  const pairs = paths.flatMap((path) => path.match(/^pair-(\w+)-/)?.[1] ?? []);
  return paths.some((path) => path.startsWith("broken")) || new Set(pairs).size < pairs.length;
};

/** What a `pull_request` workflow checks out: the PR merged into its base as that is now. */
export const testedFiles = (pr): Map<string, string> => {
  const files = new Map<string, string>(pr.baseCommit.tree);
  for (const [path, text] of Object.entries(mergedFiles(pr.baseCommit, pr.headCommit))) {
    if (text === null) files.delete(path);
    else files.set(path, text);
  }
  return files;
};

export const treeKey = (files: ReadonlyMap<string, string>): string => JSON.stringify([...files].sort());

/**
 * CI for a simulated repository. It runs when a PR is opened through the API or its head moves, or with `on: "push"`
 * when a branch of the queue does. `decide` gives a run's conclusion, and `finish` when it comes.
 */
export const addCi = (sim, repo, { on = "pull_request", decide = undefined, finish = undefined }: any = {}) => {
  const runs: any[] = [];
  const start = (commit, origin, files, pr?) => {
    const workflowRun = commit.checks.workflowRun({ event: on }, origin);
    const job = workflowRun.job("test", "in_progress");
    const run = { pr, job, files, branch: origin.branch, startedAt: sim.clock.now(), number: runs.length + 1 };
    runs.push(run);
    const conclusion = decide?.(run) ?? (isBroken([...files.keys()]) ? "failure" : "success");
    const end = () => job.state === "in_progress" && job.finish(conclusion);
    if (finish) finish(end, run);
    else sim.at(CI_MS, end);
  };
  repo.world.watchers.push(({ event, action, subject }) => {
    const isPrEvent =
      event === "pull_request" && (action === "synchronize" || (action === "opened" && isCandidate(subject)));
    if (on === "pull_request" && isPrEvent && subject.repo === repo)
      start(subject.headCommit, subject.origin, testedFiles(subject), subject);
    const isPush = event === "push" && subject.after && subject.branch.startsWith("jouet/queue/");
    if (on === "push" && isPush && !subject.after.message.includes("[skip ci]"))
      start(subject.after, { repo, branch: subject.branch }, subject.after.tree);
  });
  return runs;
};

/** A labelled PR whose own CI has passed, as it may have on an older base even if the PR is broken now. */
export const openGreenPr = (repo, options: any = {}, event = "pull_request") => {
  const pr = repo.openPr(options);
  pr.workflowRun({ event }).job("test", "success");
  return pr.label(LABEL, { by: "maintainer" });
};

export const leftovers = (repo): string[] => [
  ...[...repo.branches.keys()].filter((name) => name.startsWith("jouet/queue/")),
  ...repo.openPrs.filter(isCandidate).map(({ number }) => `draft #${number}`),
];

/** A session with CI and `count` labelled PRs, of which those in `broken` fail in a candidate. */
export const withQueue = (count: number, { broken = [], ...ci }: any = {}) => {
  const me = session();
  const { sim, repo } = me;
  const runs = addCi(sim, repo, ci);
  const prs = Array.from({ length: count }, (_, at) =>
    openGreenPr(repo, broken.includes(at + 1) ? { files: [`broken-${at + 1}`] } : {}, ci.on),
  );
  const run = (...words) => me.jouet("queue run", "--yes", ...words);
  const round = async (...words) => {
    await me.pass(CI_MS / 1000);
    return run(...words);
  };
  return {
    ...me,
    runs,
    prs,
    run,
    round,
    merged: () => sim.merges.map(({ pr }) => pr.number),
    /** Makes a pass after each round of CI until nothing waits, and gives the rounds and the last pass. */
    async drain(...words) {
      let [rounds, last] = [0, await run(...words)];
      for (; last.json.result === "waiting" && rounds < 60; rounds++) last = await round(...words);
      return { rounds, last };
    },
  };
};
