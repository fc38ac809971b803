import { JouetError } from "../errors.ts";
import { type Host, taped } from "../host.ts";
import { runTask, type TaskResult } from "../process/task.ts";
import { findTestCommand } from "./test-command.ts";

export const run = async ({ task, args }: { task: string; args: string[] }, host: Host): Promise<TaskResult> => {
  if (task.trim() === "" || task.startsWith("-"))
    throw new JouetError("failed", `\`${task}\` is not the name of a task`);
  const rest = args.length > 0 ? ["--", ...args] : [];
  return taped(host, ["mise", "run", task], () => runTask(host, ["mise", "run", task, ...rest]));
};

export const test = (_args: unknown, host: Host): Promise<TaskResult> =>
  taped(host, ["mise", "test"], async () => runTask(host, await findTestCommand(host)));
