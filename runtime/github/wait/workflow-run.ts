import { nonEmpty } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { oneLine } from "../../base/text/words.ts";
import type { WaitArgs } from "../../base/wait/wait.ts";
import { ConditionalReader } from "../api/polled.ts";
import * as is from "../api/shape.ts";
import { checkRepo, checkWebHost, repoFor } from "../api/target.ts";
import { countStates, isFailing, stateOf } from "../pr/checks.ts";
import type { PrHost } from "../pr/host.ts";
import type { CheckReport, ChecksResult, LogArgs } from "./check-report.ts";
import { countsText, explainChecks, failureBlocks, unfinishedLines } from "./check-report.ts";
import { CI_RESULTS } from "./ci.ts";
import { GitHubWait } from "./github-wait.ts";

/** @luau */
type RunResult = ChecksResult & { run_id: number; workflow?: string | null };

interface RunArgs extends WaitArgs, LogArgs {
  run: string;
  repo: string | undefined;
}

/** A run or one of its jobs. */
const WORK_FIELDS = {
  id: is.number,
  name: is.string,
  status: is.string,
  conclusion: is.nullable(is.string),
  html_url: is.nullish(is.string),
};
const RunOrJob = is.object(WORK_FIELDS);
const Run = is.object({ ...WORK_FIELDS, head_sha: is.string });
type RunOrJob = is.Infer<typeof RunOrJob>;

const JOBS = "/jobs?per_page=100";

const parseRun = async (host: PrHost, { run, repo }: RunArgs): Promise<{ repo: string; id: number }> => {
  if (/^\d{1,15}$/.test(run)) return { repo: await repoFor(host, run, repo ? [repo] : []), id: Number(run) };
  const [, webHost, named, id] =
    run.match(/^https?:\/\/([^/]+)\/([^/]+\/[^/]+)\/actions\/runs\/(\d{1,15})(?:[/?#].*)?$/) ?? [];
  if (!webHost || !named) throw new JouetError("usage", `\`${run}\` is neither a workflow run's ID nor its URL`);
  await checkWebHost(host, run, webHost);
  return { repo: checkRepo(named), id: Number(id) };
};

const stateOfRunOrJob = ({ status, conclusion }: RunOrJob): CheckReport["state"] =>
  status === "completed" && conclusion ? stateOf(conclusion) : "pending";

const reportOfJob = (run: RunOrJob, job: RunOrJob): CheckReport => ({
  name: oneLine(job.name),
  workflow: run.name,
  state: stateOfRunOrJob(job),
  conclusion: job.conclusion ?? undefined,
  required: undefined,
  url: job.html_url ?? undefined,
  run_id: run.id,
  job_id: job.id,
});

const resultOf = (run: RunOrJob, jobs: CheckReport[]): "failure" | "success" | undefined => {
  const state = stateOfRunOrJob(run);
  if (jobs.some(isFailing) || isFailing({ state })) return "failure";
  return state === "pending" ? undefined : "success";
};

/** `jouet wait run`. */
export const waitRun = async (args: RunArgs, given: PrHost): Promise<Outcome<RunResult>> => {
  const { repo, id } = await parseRun(given, args);
  const wait = new GitHubWait(given, args, `${repo} run ${id}`);
  const github = await wait.host.github();
  const runPath = `/repos/${repo}/actions/runs/${id}`;
  const polled = new ConditionalReader();
  const read = async <Body>(path: string, shape: is.Shape<Body>): Promise<Body[]> => {
    const poll = await polled.read(github, runPath + path, shape);
    if (poll.status === "read") return poll.pages;
    throw poll.isMissing ? new JouetError("not_found", `no workflow run ${id} in ${repo}`) : poll.error;
  };

  let run!: is.Infer<typeof Run>;
  let jobs: CheckReport[] = [];
  const ended = await wait.until(async () => {
    [run] = (await read("", Run)) as [typeof run];
    jobs = (await read(JOBS, is.object({ jobs: is.array(RunOrJob) }))).flatMap((page) =>
      page.jobs.map((job) => reportOfJob(run, job)),
    );
    const state = jobs.length > 0 ? countsText(countStates(jobs)) : run.status;
    const others = [{ repo, commit: run.head_sha, paths: [runPath, runPath + JOBS] }];
    return { state, result: resultOf(run, jobs), others };
  });

  const result = ended ?? "timeout";
  const counts = countStates(jobs);
  const checks = await explainChecks(wait.host, repo, jobs, args);
  const heading = `${CI_RESULTS[result].word} ${repo} run ${id} (${run.name}) @ ${run.head_sha.slice(0, 7)}`;
  return wait.outcome({
    exitCode: CI_RESULTS[result].exitCode,
    json: {
      repo,
      run_id: id,
      workflow: run.name,
      head_sha: run.head_sha,
      result,
      elapsed_s: wait.elapsedSeconds,
      counts,
      checks: nonEmpty(checks),
    },
    text: [
      `${oneLine(heading)}  ${countsText(counts)}  (${wait.elapsed})`,
      ...(ended ? [] : unfinishedLines(checks)),
      ...failureBlocks(checks),
    ].join("\n"),
  });
};
