import type { Host } from "../../base/host.ts";
import { LaunchError } from "../../base/process/launch.ts";
import type { ProjectFiles } from "./project-files.ts";
import { askMise } from "./read.ts";

const CONFIG_FILES = [
  "mise.toml",
  ".mise.toml",
  "mise.local.toml",
  "mise/config.toml",
  ".mise/config.toml",
  ".config/mise.toml",
  ".config/mise/config.toml",
];
const TASK_DIRECTORIES = ["mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks"];

/** Undefined when mise cannot say: it is not installed, or does not trust the configuration. */
const miseFindsTask = async (host: Host): Promise<boolean | undefined> => {
  try {
    const { exitCode, stderr } = await askMise(host, ["tasks", "info", "test"]);
    if (exitCode === 0) return true;
    return stderr.includes("Task not found") ? false : undefined;
  } catch (error) {
    if (error instanceof LaunchError) return undefined;
    throw error;
  }
};

const mayDeclareTask = async (text: string | undefined): Promise<boolean> => {
  if (text === undefined) return false;
  const { parse } = await import("smol-toml");
  try {
    const config: { tasks?: { test?: unknown }; task_config?: { includes?: unknown } } = parse(text);
    return Boolean(config.tasks?.test ?? config.task_config?.includes);
  } catch {
    return true;
  }
};

/** Whether mise has a `test` task. In doubt, yes: mise then says what is wrong, where another command might pass. */
export const hasTestTask = async (host: Host, files: ProjectFiles): Promise<boolean> => {
  if (![...CONFIG_FILES, ...TASK_DIRECTORIES].some(files.has)) return false;
  const found = await miseFindsTask(host);
  if (found !== undefined) return found;
  if (TASK_DIRECTORIES.some((directory) => files.isExecutable(`${directory}/test`))) return true;
  return (await Promise.all(CONFIG_FILES.map(files.read).map(mayDeclareTask))).includes(true);
};
