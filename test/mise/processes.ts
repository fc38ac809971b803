import { existsSync, readFileSync } from "node:fs";
import { onTestFinished, vi } from "vitest";

export const isRunning = (pid) => {
  try {
    process.kill(pid, 0);
    // A container may never reap an orphan that has ended.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
};

/** Waits for a script to write a process's id to `path`. That process does not outlive the test. */
export const pidIn = async (path) => {
  const read = () => (existsSync(path) ? Number(readFileSync(path, "utf8")) : 0);
  const pid = await vi.waitUntil(read, { timeout: 30_000 });
  onTestFinished(() => {
    if (isRunning(pid)) process.kill(pid, "SIGKILL");
  });
  return pid;
};
