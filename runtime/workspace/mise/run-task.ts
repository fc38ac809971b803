import type { Host } from "../../base/host.ts";
import { runTask, type TaskResult } from "../../base/process/task.ts";
import { tryGit } from "../git/run-git.ts";
import { recordTest } from "../ledger/own.ts";
import { findTestCommand } from "./test-command.ts";

export const run = async ({ task, args }: { task: string; args: string[] }, host: Host): Promise<TaskResult> => {
  const rest = args.length > 0 ? ["--", ...args] : [];
  return runTask(host, ["mise", "run", task, ...rest]);
};

/** HEAD, and what it merges in: a workflow checks a PR out as a merge of its head into the base. */
const checkedOut = async (host: Host): Promise<string[] | undefined> => {
  const raw = await tryGit(host, ["log", "-1", "--format=raw", "--no-show-signature", "--no-decorate"]).catch(
    () => undefined,
  );
  const [head, , ...merged] = [...(raw ?? "").matchAll(/^(?:commit|parent) (\w+)/gm)].map(([, sha]) => sha as string);
  return head ? [head, ...merged] : undefined;
};

export const test = async (_args: unknown, host: Host): Promise<TaskResult & { commits: string[] | undefined }> => {
  const [command, commits] = await Promise.all([findTestCommand(host), checkedOut(host)]);
  const result = await runTask(host, command);
  await recordTest(host, result);
  return { ...result, commits };
};
