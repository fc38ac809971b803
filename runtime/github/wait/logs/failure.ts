import { writeFile } from "node:fs/promises";
import { JouetError, messageOf } from "../../../base/errors.ts";
import { createLogPath } from "../../../base/process/log-file.ts";
import { oneLine } from "../../../base/text/words.ts";
import type { GitHub } from "../../api/client.ts";
import type { GitHubResponse } from "../../api/exchange.ts";
import { unexpectedStatus } from "../../api/failures.ts";
import * as is from "../../api/shape.ts";
import type { PrHost } from "../../pr/host.ts";
import { excerptOf } from "./excerpt.ts";
import { Step, stepLines } from "./step.ts";

export interface JobFailure {
  failed_step?: string;
  log_excerpt?: string[];
  log_truncated?: true;
  log_path?: string;
}

interface FailedJob {
  repo: string;
  jobId: number;
  /** How many of the step's last lines to keep; 0 keeps the whole step. */
  lines: number;
}

const read = async (github: GitHub, path: string): Promise<GitHubResponse> => {
  const answer = await github.get(path);
  if (answer.status !== 200) throw unexpectedStatus(answer);
  return answer;
};

/** In a job that was cancelled or ran out of time, no step failed, but one was interrupted. */
const failedStep = (steps: Step[]): Step | undefined =>
  steps.find(({ conclusion }) => conclusion === "failure" || conclusion === "timed_out") ??
  steps.find(({ conclusion }) => conclusion === "cancelled");

const saveLog = async (host: PrHost, jobId: number, log: string): Promise<string | undefined> => {
  try {
    const path = createLogPath(host, `job-${jobId}`, "log");
    if (path) await writeFile(path, log, { mode: 0o600 });
    return path;
  } catch (error) {
    host.output.note(`cannot save the log of job ${jobId}: ${messageOf(error)}`);
    return undefined;
  }
};

const explain = async (host: PrHost, { repo, jobId, lines }: FailedJob): Promise<JobFailure> => {
  const github = await host.github();
  const jobPath = `/repos/${repo}/actions/jobs/${jobId}`;
  const job = is.checked(
    is.object({ steps: is.nullish(is.array(Step)) }),
    (await read(github, jobPath)).body,
    `GET ${jobPath}`,
  );
  const log = (await read(github, `${jobPath}/logs`)).text;
  const step = failedStep(job.steps ?? []);
  const excerpt = excerptOf(stepLines(log, step), lines);
  const path = await saveLog(host, jobId, log);
  return {
    ...(step && { failed_step: oneLine(step.name) }),
    ...(excerpt.lines.length > 0 && { log_excerpt: excerpt.lines }),
    ...(excerpt.truncated && { log_truncated: true }),
    ...(path && { log_path: path }),
  };
};

/** Why an Actions job failed. The verdict does not depend on it, so a log that cannot be read is only a warning. */
export const explainJob = async (host: PrHost, job: FailedJob): Promise<JobFailure> => {
  try {
    return await explain(host, job);
  } catch (error) {
    host.signal.throwIfAborted();
    if (error instanceof JouetError && error.fatal) throw error;
    const hint = error instanceof JouetError && error.hint ? `; ${error.hint}` : "";
    host.output.note(`cannot read the log of job ${job.jobId}: ${messageOf(error)}${hint}`);
    return {};
  }
};
