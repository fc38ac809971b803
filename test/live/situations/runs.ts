import type { Situation } from "../situation.ts";
import type { Pr, Stage } from "../stage.ts";
import {
  endedRuns,
  FIRST_LABEL,
  jobsOf,
  labelIs,
  ON_LABEL,
  openPrWith,
  SECOND_LABEL,
  waitForRuns,
  workflowPath,
  workflowText,
} from "../workflows.ts";

interface RunOfSuite {
  workflowRun: { databaseId: number; workflow: { name: string } | null } | null;
}

interface HeadFields {
  commits: {
    nodes: {
      commit: {
        checkSuites: { nodes: RunOfSuite[] };
        statusCheckRollup: {
          contexts: { nodes: ({ name?: string; conclusion?: string; checkSuite?: RunOfSuite } | null)[] };
        } | null;
      };
    }[];
  };
}

const RUN = "workflowRun{databaseId workflow{name}}";
const HEAD = `commits(last:1){nodes{commit{
  checkSuites(first:50){nodes{${RUN}}}
  statusCheckRollup{contexts(first:50){nodes{... on CheckRun{name conclusion checkSuite{${RUN}}}}}}
}}}`;

const readHead = async (stage: Stage, pr: Pr) => {
  await stage.target.pause();
  const { fields, errors } = await stage.read<HeadFields>(pr, HEAD);
  const commit = fields?.commits.nodes[0]?.commit;
  return {
    errors,
    runs: commit?.checkSuites.nodes.flatMap((suite) => suite?.workflowRun ?? []) ?? [],
    checks: commit?.statusCheckRollup?.contexts.nodes.flatMap((check) => (check?.name ? check : [])) ?? [],
  };
};

/** The check runs in the head's rollup, each as "NAME CONCLUSION in run N", where the oldest of `runIds` is 1. */
const rollupOf = async (stage: Stage, pr: Pr, runIds: number[]): Promise<string[]> =>
  (await readHead(stage, pr)).checks
    .map(({ name, conclusion, checkSuite }) => {
      const position = runIds.indexOf(checkSuite?.workflowRun?.databaseId ?? 0) + 1;
      return `${name} ${conclusion} in ${position ? `run ${position}` : "no run"}`;
    })
    .sort();

/** Starts two runs of the PR's workflow, the second when the first has ended. */
const runTwice = async (stage: Stage, pr: Pr): Promise<number[]> => {
  await stage.label(pr, FIRST_LABEL);
  await waitForRuns(stage, 1);
  await stage.label(pr, SECOND_LABEL);
  return waitForRuns(stage, 2);
};

export const runSituations: Situation[] = [
  {
    name: "twin-runs",
    question: "Does the rollup list both of two runs of one workflow that started together?",
    promised: { merged: false },
    async observe(stage) {
      const pr = await openPrWith(stage, { on: ON_LABEL, jobs: { test: { steps: [{ run: "false" }] } } });
      await stage.label(pr, FIRST_LABEL, SECOND_LABEL);
      return { rollup: await rollupOf(stage, pr, await waitForRuns(stage, 2)), ...(await stage.land(pr)) };
    },
  },
  {
    name: "skip-after-failure",
    question: "Does a failure still hold the merge when a later run skips that job?",
    promised: { merged: false },
    async observe(stage) {
      const test = { if: labelIs(FIRST_LABEL), steps: [{ run: "false" }] };
      const pr = await openPrWith(stage, { on: ON_LABEL, jobs: { test } });
      return { rollup: await rollupOf(stage, pr, await runTwice(stage, pr)), ...(await stage.land(pr)) };
    },
  },
  {
    name: "report-check",
    question: "When each of two runs creates a check, which run is it filed under, and are both results listed?",
    promised: { merged: false },
    async observe(stage) {
      const report = (label: string, conclusion: string) => ({
        if: labelIs(label),
        run: `gh api repos/${stage.target.settings.repo}/check-runs -f name=report -f conclusion=${conclusion} -f head_sha=\${{ github.event.pull_request.head.sha }}`,
      });
      const test = { steps: [report(FIRST_LABEL, "success"), report(SECOND_LABEL, "failure")] };
      const pr = await openPrWith(stage, { on: ON_LABEL, permissions: { checks: "write" }, jobs: { test } });
      return { rollup: await rollupOf(stage, pr, await runTwice(stage, pr)), ...(await stage.land(pr)) };
    },
  },
  {
    name: "blocked-event",
    question: "Is a `pull_request_target` run that the default policy blocks attached to the PR's head?",
    needs: ["a public repository", "a default branch that requires no workflow"],
    async observe(stage) {
      const on = { pull_request_target: { types: ["opened"] } };
      // This event's workflows are read from the default branch, whatever the PR's base is.
      const text = workflowText(stage, { on, jobs: { test: { steps: [{ run: "true" }] } } });
      await stage.addFile(stage.facts.defaultBranch, workflowPath(stage), text);
      await stage.target.pause();
      const pr = await stage.openPr();
      const run = await stage.target.poll(async () =>
        (await endedRuns(stage)).find(({ path }) => path === workflowPath(stage)),
      );
      const { runs } = await readHead(stage, pr);
      return {
        conclusion: run?.conclusion ?? "no run",
        jobs: run ? (await jobsOf(stage, run.id)).length : 0,
        attachedToHead: runs.some(({ databaseId }) => databaseId === run?.id),
        ...(await stage.land(pr)),
      };
    },
  },
  {
    name: "required-workflow",
    question: "Can `workflowRun.workflow` be read for a workflow that the organisation requires?",
    needs: ["JOUET_LIVE_REQUIRED_WORKFLOW"],
    promised: { merged: false },
    async observe(stage) {
      const pr = await stage.openPr({ intoDefaultBranch: true });
      const wanted = stage.facts.requiredWorkflow;
      const run = await stage.target.waitFor(`a run of ${wanted}`, async () =>
        (await endedRuns(stage)).find(({ name, head_sha }) => name === wanted && head_sha === pr.sha),
      );
      const { runs, errors } = await readHead(stage, pr);
      const workflow = runs.find(({ databaseId }) => databaseId === run.id)?.workflow?.name ?? null;
      return { workflow, errors, ...(await stage.land(pr, { flags: ["--dry-run"] })) };
    },
  },
];
