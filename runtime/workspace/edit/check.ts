import type { Host } from "../../base/host.ts";
import { workTreeOf } from "../../base/host.ts";
import { runLogged } from "../../base/process/task.ts";

export interface CheckReport {
  command: string;
  /** Absent when a signal ended it. */
  exit_code: number | undefined;
  passed?: true | undefined;
  output?: string | undefined;
  output_truncated?: true | undefined;
  log_path: string | undefined;
  reverted?: true | undefined;
}

/** `--check`: the user's shell command, run where they are. */
export const runCheck = async (host: Host, command: string): Promise<CheckReport> => {
  const { exitCode, log, tail, isCut } = await runLogged(
    host,
    ["sh", "-c", command],
    workTreeOf(host).cwd,
    "edit-check",
  );
  return {
    command,
    exit_code: exitCode,
    passed: exitCode === 0 || undefined,
    output: tail.join("\n") || undefined,
    output_truncated: isCut || undefined,
    log_path: log,
  };
};
