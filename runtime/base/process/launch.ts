import { JouetError, messageOf } from "../errors.ts";
import type { Env } from "../host.ts";

/** Where a child runs. `env` is all that it sees: nothing is inherited from this process. */
export interface Launch {
  cwd?: string;
  env: Env;
  signal: AbortSignal;
}

/** Whether a child leads a process group of its own. On Windows, detaching would open a console instead. */
export const OWN_GROUP: boolean = process.platform !== "win32";

/** A program that never started, as opposed to one that ran and failed. */
export class LaunchError extends JouetError {}

export const launchError = (program: string, { cwd }: Launch, cause: unknown): LaunchError => {
  if ((cause as NodeJS.ErrnoException).code !== "ENOENT") {
    return new LaunchError("failed", `could not run \`${program}\`: ${messageOf(cause)}`);
  }
  // A missing working directory is reported with the same code as a missing program.
  if (cwd && !process.getBuiltinModule("node:fs").existsSync(cwd)) {
    return new LaunchError("failed", `could not run \`${program}\`: ${cwd} does not exist`);
  }
  return new LaunchError("failed", `\`${program}\` was not found on PATH`, { hint: `install ${program}` });
};
