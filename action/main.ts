import { setFailed } from "@actions/core";
import { context } from "@actions/github";
import { messageOf } from "../runtime/errors.ts";
import type { Payload } from "../runtime/event/event.ts";
import { interruptSignal } from "../runtime/process/interrupt.ts";
import type { Workflow } from "./host.ts";
import { readInputs } from "./inputs.ts";
import { withCommandsOff } from "./log.ts";
import { publish } from "./publish.ts";
import { failedRun, runStep } from "./run.ts";

const readWorkflow = (): Workflow => ({
  repo: `${context.repo.owner}/${context.repo.repo}`,
  eventName: context.eventName,
  payload: context.payload as Payload,
  sha: context.sha,
  workspace: process.env.GITHUB_WORKSPACE || process.cwd(),
  job: {
    runId: context.runId,
    runAttempt: context.runAttempt || 1,
    workflow: context.workflow,
    key: context.job,
    runner: process.env.RUNNER_NAME,
  },
  env: { ...process.env },
  signal: interruptSignal(),
});

const main = async (): Promise<void> => {
  const inputs = readInputs();
  const workflow = readWorkflow();
  const runs = await withCommandsOff(() => runStep(inputs, workflow).catch((error: unknown) => [failedRun(error)]));
  if (!(await publish(inputs.routine, runs, inputs.okExitCodes))) process.exitCode = 1;
};

main().catch((error: unknown) => setFailed(messageOf(error)));
