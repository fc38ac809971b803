import { readFileSync } from "node:fs";
import { JouetError } from "../../base/errors.ts";
import type { Host, Outcome } from "../../base/host.ts";
import type { WaitResult } from "./watch.ts";
import { type LocalArgs, watch } from "./watch.ts";

/** Whether a process has ended and not been reaped. In a container, nothing may ever reap it. */
const isZombie = (pid: number): boolean => {
  try {
    return /\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
};

const isRunning = (pid: number): boolean => {
  try {
    // Signal 0 only tests whether the process exists.
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EPERM") return false;
  }
  return !isZombie(pid);
};

/** `jouet wait pid`. */
export const waitPid = (args: LocalArgs & { pid: number }, host: Host): Promise<Outcome<WaitResult>> => {
  const { pid } = args;
  if (host.confinedTo)
    throw new JouetError("precondition", "a repository's routine cannot see the service's processes");
  if (pid < 1 || pid >= 2 ** 31) throw new JouetError("usage", `${pid} is not a process's ID`);
  const look = (): { state: string; isMet: boolean } =>
    isRunning(pid) ? { state: "running", isMet: false } : { state: "exited", isMet: true };
  return watch(host, args, { subject: "pid", isTiedToProcess: true, target: String(pid), look });
};
