import { spawn, spawnSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Env } from "../host.ts";

/** How long to wait for the last output, when a process that the task left running keeps the pipe open. */
const DRAIN_MS = 500;

/** Where a task writes its output. */
export interface Relay {
  descriptor: number;
  /** Resolves once what the task wrote is in the log. */
  close(): Promise<void>;
}

/** Opens a named pipe, since Node's own are sockets, which `/dev/stdout` cannot open. Undefined if `mkfifo` fails. */
const openPipe = (env: Env): { reading: number; writing: number } | undefined => {
  const folder = mkdtempSync(join(tmpdir(), "jouet-pipe-"));
  const path = join(folder, "output");
  try {
    if (spawnSync("mkfifo", [path], { env: { ...env }, stdio: "ignore" }).status !== 0) return undefined;
    // Opening either end waits for the other, unless something holds both.
    const both = openSync(path, constants.O_RDWR);
    const ends = { reading: openSync(path, "r"), writing: openSync(path, constants.O_WRONLY) };
    closeSync(both);
    return ends;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};

/**
 * On Linux, a task's `> /dev/stderr` opens its output file anew and empties it. A pipe cannot be emptied, so the task
 * gets one, and `cat` copies it to the log. `cat` outlives this process if a server that the task started does.
 */
export const relayTo = (log: number, env: Env): Relay => {
  const direct = { descriptor: log, close: async () => {} };
  const pipe = process.platform === "linux" ? openPipe(env) : undefined;
  if (!pipe) return direct;
  const cat = spawn("cat", { env: { ...env }, cwd: "/", stdio: [pipe.reading, log, "ignore"], detached: true });
  const ended = new Promise((resolve) => cat.once("exit", resolve).once("error", resolve));
  cat.unref();
  closeSync(pipe.reading);
  if (cat.pid === undefined) {
    closeSync(pipe.writing);
    return direct;
  }
  return {
    descriptor: pipe.writing,
    close() {
      closeSync(pipe.writing);
      return new Promise((resolve) => {
        const timer = setTimeout(resolve, DRAIN_MS);
        void ended.then(() => {
          clearTimeout(timer);
          resolve();
        });
      });
    },
  };
};
