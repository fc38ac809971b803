import { stringify } from "yaml";
import { PREFIX } from "./contents.ts";
import type { Observations } from "./situation.ts";
import type { Pr, Stage } from "./stage.ts";

export const FIRST_LABEL = `${PREFIX}-first`;
export const SECOND_LABEL = `${PREFIX}-second`;

export const labelIs = (label: string): string => `github.event.label.name == '${label}'`;

interface Workflow {
  on: Record<string, { types: string[] }>;
  permissions?: Record<string, "read" | "write">;
  jobs: Record<string, { if?: string; steps: { if?: string; run: string }[] }>;
}

export const ON_LABEL = { pull_request: { types: ["labeled"] } };

export const workflowPath = ({ id }: Stage): string => `.github/workflows/${PREFIX}-${id}.yml`;

/** The text of a workflow that checks nothing out and uses no action. */
export const workflowText = ({ id }: Stage, { on, permissions = {}, jobs }: Workflow): string => {
  const runner = { "runs-on": "ubuntu-latest", "timeout-minutes": 5 };
  return stringify(
    {
      name: `${PREFIX}-${id}`,
      on,
      permissions,
      env: { GH_TOKEN: `\${{ github.token }}` },
      jobs: Object.fromEntries(Object.entries(jobs).map(([name, job]) => [name, { ...runner, ...job }])),
    },
    { lineWidth: 0 },
  );
};

/** The workflow is in the PR's own branch, from where `pull_request` runs it. */
export const openPrWith = (stage: Stage, workflow: Workflow): Promise<Pr> =>
  stage.openPr({ files: { [workflowPath(stage)]: workflowText(stage, workflow) } });

/** The runs that have ended, oldest first, among the repository's latest. */
export const endedRuns = async ({ target }: Stage) => {
  const { data } = await target.admin.rest.actions.listWorkflowRunsForRepo({ ...target.name, per_page: 100 });
  return data.workflow_runs.filter(({ status }) => status === "completed").sort((a, b) => a.id - b.id);
};

/** Waits until this many runs of the situation's workflow have ended, and gives their IDs. */
export const waitForRuns = (stage: Stage, count: number): Promise<number[]> =>
  stage.target.waitFor(`${count} run(s) of ${workflowPath(stage)}; are Actions enabled?`, async () => {
    const runs = (await endedRuns(stage)).filter(({ path }) => path === workflowPath(stage));
    return runs.length >= count ? runs.map(({ id }) => id) : undefined;
  });

export const jobsOf = async ({ target }: Stage, runId: number) =>
  (await target.admin.rest.actions.listJobsForWorkflowRun({ ...target.name, run_id: runId })).data.jobs;

/**
 * Asks what `GITHUB_TOKEN` may do, which only a job can find out. Each command is a job, and its conclusion the answer.
 */
export const askAsJob = async (
  stage: Stage,
  permissions: Workflow["permissions"],
  commands: Record<string, string>,
): Promise<Observations> => {
  // Any token may do this, so its failure would show that the others say nothing about permissions.
  const control = `gh api repos/${stage.target.settings.repo}`;
  const jobs = Object.entries({ control, ...commands }).map(([name, run]) => [name, { steps: [{ run }] }]);
  await openPrWith(stage, { on: { pull_request: { types: ["opened"] } }, permissions, jobs: Object.fromEntries(jobs) });
  const [runId = 0] = await waitForRuns(stage, 1);
  return Object.fromEntries((await jobsOf(stage, runId)).map(({ name, conclusion }) => [`job ${name}`, conclusion]));
};
