import type { GitHub } from "../runtime/github/client.ts";
import type { Check } from "../runtime/github/pr/checks.ts";
import type { OwnCheck, OwnCheckFinder } from "../runtime/github/pr/own-check.ts";

/** What the runner says of the job that it runs. */
export interface Job {
  repo: string;
  checkRunId: number | undefined;
  runId: number;
  runAttempt: number;
  workflow: string;
  /** The job's key in the workflow file, which is only its name if it has no other. */
  key: string;
  runner: string | undefined;
}

interface ListedJob {
  id: number;
  name: string;
  status: string;
  runner_name?: string | null;
}

const listJobs = async (github: GitHub, { repo, runId, runAttempt }: Job): Promise<ListedJob[]> => {
  const jobs: ListedJob[] = [];
  const unknown = new Error();
  try {
    const path = `/repos/${repo}/actions/runs/${runId}/attempts/${runAttempt}/jobs?per_page=100`;
    for await (const { body } of github.pages<{ jobs: ListedJob[] }>(path, unknown)) jobs.push(...body.jobs);
  } catch (error) {
    if (error !== unknown) throw error;
  }
  return jobs;
};

/** Enterprise Server gives no check run ID. There the job is the one that this runner is busy with. */
const askGitHub = async (github: GitHub, job: Job, checks: Check[]): Promise<OwnCheck | undefined> => {
  const workflowId =
    checks.find(({ run }) => run?.id === job.runId)?.run?.workflowId ??
    (await github.find<{ workflow_id: number }>(`/repos/${job.repo}/actions/runs/${job.runId}`))?.workflow_id;
  if (workflowId === undefined) return undefined;
  const jobs = await listJobs(github, job);
  const [busy, ...others] = jobs.filter(
    ({ status, runner_name }) => status === "in_progress" && job.runner && runner_name === job.runner,
  );
  const own = jobs.find(({ id }) => id === job.checkRunId) ?? (others.length === 0 ? busy : undefined);
  return { kind: "job", name: own?.name ?? job.key, workflowId };
};

/** Finds this job among a head's checks. On most events it is not there, but earlier runs of it may be. */
export const ownJobFinder = (github: () => Promise<GitHub>, job: Job): OwnCheckFinder => {
  let found: OwnCheck | undefined;
  let hasAsked = false;
  return async (checks) => {
    const listed = checks.find(({ kind, id }) => kind === "check" && id !== undefined && id === job.checkRunId);
    if (listed?.run?.workflowId !== undefined)
      found = { kind: "job", name: listed.name, workflowId: listed.run.workflowId };
    const mayBeThere = checks.some(({ run }) => run && (run.id === job.runId || run.workflow === job.workflow));
    if (found || hasAsked || !mayBeThere) return found;
    found = await askGitHub(await github(), job, checks);
    hasAsked = true;
    return found;
  };
};
