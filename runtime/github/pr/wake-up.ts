import type { Check } from "./checks.ts";

/** The name of the workflow that does nothing but end, so that `workflow_run` starts the landing workflow. */
export const WAKE_WORKFLOW = "jouet-wake";

/** Whether a check is that workflow's run or any job of it. Its result says nothing about the PR. */
export const isWakeUp = ({ run }: Check): boolean => run?.workflow === WAKE_WORKFLOW;
