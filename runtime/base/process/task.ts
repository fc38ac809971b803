import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Host } from "../host.ts";
import { workTreeOf } from "../host.ts";
import { commandLine } from "../text/words.ts";
import { type Launch, launchError, OWN_GROUP } from "./launch.ts";
import { createLogPath } from "./log-file.ts";
import { supervise } from "./supervise.ts";
import { readTail } from "./tail.ts";

const TAIL_LINES = 30;

export type Command = [program: string, ...args: string[]];

/** @luau */
export interface TaskResult {
  ok: boolean;
  /** 1 when a signal ended the task. */
  exit_code: number;
  command: string[];
  duration_ms: number;
  /** Absent when the host keeps no logs. */
  log?: string | undefined;
  tail: string[];
}

const runInto = async (
  descriptor: number,
  [program, ...args]: Command,
  launch: Launch,
): Promise<number | undefined> => {
  const { execa } = await import("execa");
  const { cwd, env, signal } = launch;
  signal.throwIfAborted();
  // With a pipe to this process, a server that the child left running would keep this call open.
  // execa takes any descriptor, though its types stop at 9.
  const output = descriptor as 3;
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    stdio: ["ignore", output, output],
    detached: OWN_GROUP,
    cleanup: false,
    reject: false,
  });
  const supervision = child.pid === undefined ? undefined : supervise(child.pid, launch);
  const result = await child;
  await supervision?.release();
  signal.throwIfAborted();
  if (child.pid === undefined) throw launchError(program, launch, result.cause ?? result);
  return result.exitCode;
};

export interface LoggedRun {
  /** Absent when a signal ended the program. */
  exitCode: number | undefined;
  log: string | undefined;
  tail: string[];
  /** Whether there were lines before the tail. */
  isCut: boolean;
}

/** Runs a program for as long as it takes, with its output in a log whose name starts with `logPrefix`. */
export const runLogged = async (host: Host, command: Command, cwd: string, logPrefix: string): Promise<LoggedRun> => {
  const log = createLogPath(host, logPrefix, "log");
  const path = log ?? join(mkdtempSync(join(tmpdir(), "jouet-task-")), "output");
  const descriptor = openSync(path, "a+");
  try {
    const relay = (await import("./log-relay.ts")).relayTo(descriptor, host.env);
    const exitCode = await runInto(relay.descriptor, command, { cwd, env: host.env, signal: host.signal }).finally(
      relay.close,
    );
    const lines = readTail(descriptor, TAIL_LINES + 1);
    return { exitCode, log, tail: lines.slice(-TAIL_LINES), isCut: lines.length > TAIL_LINES };
  } finally {
    closeSync(descriptor);
    if (!log) rmSync(dirname(path), { recursive: true, force: true });
  }
};

/** Runs one of the project's own commands at the work tree's root. Failing is an answer. */
export const runTask = async (host: Host, command: Command): Promise<TaskResult> => {
  const { root } = workTreeOf(host);
  host.output.note(`joue: running ${commandLine(command)}`);
  const startedAt = host.clock.now();
  const { exitCode = 1, log, tail } = await runLogged(host, command, root, "routine-task");
  const duration = Math.round(host.clock.now() - startedAt);
  return { ok: exitCode === 0, exit_code: exitCode, command, duration_ms: duration, log, tail };
};
