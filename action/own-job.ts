import { JouetError } from "../runtime/base/errors.ts";
import type { GitHub } from "../runtime/github/api/client.ts";
import * as is from "../runtime/github/api/shape.ts";
import type { Check, WorkflowRun } from "../runtime/github/pr/checks.ts";
import type { OwnCheckFinder, OwnJob } from "../runtime/github/pr/own-check.ts";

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

const ListedJob = is.object({ id: is.number, name: is.string, status: is.string, runner_name: is.nullish(is.string) });
type ListedJob = is.Infer<typeof ListedJob>;

/** `id` is this job's check in this attempt, if that is known. */
type Identity = Pick<OwnJob, "name" | "workflowId"> & { id: number | undefined };

const listJobs = async (github: GitHub, repo: string, runId: number, attempt: number): Promise<ListedJob[]> => {
  const path = `/repos/${repo}/actions/runs/${runId}/attempts/${attempt}/jobs?per_page=100`;
  const missing = new JouetError("remote", `GitHub lists no jobs for attempt ${attempt} of run ${runId}`);
  const jobs: ListedJob[] = [];
  for await (const { body } of github.pages(path, missing, is.object({ jobs: is.array(ListedJob) })))
    jobs.push(...body.jobs);
  return jobs;
};

const theOnly = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/** Enterprise Server gives no check run ID. There the job is the one that this runner is busy with. */
const pickOwn = (jobs: ListedJob[], { checkRunId, runner, key }: Job): ListedJob | undefined => {
  if (checkRunId !== undefined) return jobs.find(({ id }) => id === checkRunId);
  const unfinished = jobs.filter(({ status }) => status !== "completed");
  const here = unfinished.filter(({ runner_name }) => runner_name === runner);
  return theOnly(here) ?? theOnly((here.length > 0 ? here : unfinished).filter(({ name }) => name === key));
};

const identify = async (github: GitHub, job: Job, checks: Check[]): Promise<Identity | undefined> => {
  const listed = checks.find(({ kind, id }) => kind === "check" && id !== undefined && id === job.checkRunId);
  if (listed?.run?.workflowId !== undefined)
    return { id: listed.id, name: listed.name, workflowId: listed.run.workflowId };
  // On most events this run is not on the PR, but earlier runs of its workflow may be.
  if (!checks.some(({ run }) => run && (run.id === job.runId || run.workflow === job.workflow))) return undefined;
  const workflowId =
    checks.find(({ run }) => run?.id === job.runId)?.run?.workflowId ??
    (await github.find(`/repos/${job.repo}/actions/runs/${job.runId}`, is.object({ workflow_id: is.number })))
      ?.workflow_id;
  if (workflowId === undefined) return undefined;
  const own = pickOwn(await listJobs(github, job.repo, job.runId, job.runAttempt), job);
  return own && { id: own.id, name: own.name, workflowId };
};

/** Checks do not say which attempt of a run they belong to, so after a re-run the run's list of jobs is read. */
const inLastAttempt = async (github: GitHub, repo: string, namesakes: Check[]): Promise<number[]> => {
  const [{ name, run }] = namesakes as [Check & { run: WorkflowRun }];
  if (namesakes.length === 1 || run.attempt === 1 || run.id === undefined)
    return namesakes.flatMap(({ id }) => id ?? []);
  const jobs = await listJobs(github, repo, run.id, run.attempt);
  return jobs.flatMap((job) => (job.name === name ? job.id : []));
};

/** Looks for another job with this job's name. If there is one, only the check's ID can identify this job. */
const findTwins = async (github: GitHub, repo: string, own: Identity, checks: Check[]): Promise<number[]> => {
  const namesakes = checks.filter(
    ({ kind, name, run }) => kind === "check" && name === own.name && run?.workflowId === own.workflowId,
  );
  const inRuns = await Promise.all(
    [...new Set(namesakes.map(({ run }) => run?.id))].map((id) =>
      inLastAttempt(
        github,
        repo,
        namesakes.filter(({ run }) => run?.id === id),
      ),
    ),
  );
  return inRuns.some(({ length }) => length > 1) ? inRuns.flat().filter((id) => id !== own.id) : [];
};

/** Finds this job among a head's checks. A job that it cannot be sure of is waited for like any other. */
export const ownJobFinder = (github: () => Promise<GitHub>, job: Job, isReadOnly: boolean): OwnCheckFinder => {
  let own: Identity | undefined;
  return async (checks) => {
    const client = await github();
    own ??= await identify(client, job, checks);
    if (!own) return undefined;
    const twins = await findTwins(client, job.repo, own, checks);
    return { kind: "job", name: own.name, workflowId: own.workflowId, twins, isReadOnly };
  };
};
