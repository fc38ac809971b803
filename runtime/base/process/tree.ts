import { readdirSync, readFileSync } from "node:fs";
import type { Env } from "../host.ts";
import { OWN_GROUP } from "./launch.ts";

const GRACE_MS = 2000;
export const POLL_MS = 25;

interface Running {
  pid: number;
  parent: number;
  group: number;
  session: number;
}

const readProcess = (pid: string): Running[] => {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A container may have nothing that reaps orphans, so a zombie counts as ended.
    if (state === "Z") return [];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session) }];
  } catch {
    return [];
  }
};

/** Undefined where the system has no such table to read. */
const listProcesses = (): Running[] | undefined => {
  if (process.platform !== "linux" || readProcess(String(process.pid)).length === 0) return undefined;
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);
};

/** Whether the group was there to be signalled. */
const signalGroup = (group: number, signal: NodeJS.Signals | 0): boolean => {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
};

/** Those of `groups` that still run, and the groups that their descendants made, as `timeout` and task runners do. */
const liveGroups = (leader: number, groups: number[]): number[] => {
  const all = listProcesses();
  if (!all) return groups.filter((group) => signalGroup(group, 0));
  const tree = all.filter(({ group, session }) => session === leader || groups.includes(group));
  for (const { pid } of tree) tree.push(...all.filter((other) => other.parent === pid && !tree.includes(other)));
  return [...new Set(tree.map(({ group }) => group))];
};

/** Signals the groups and returns those that outlast the grace period. */
function* signalAndWait(leader: number, groups: number[], signal: NodeJS.Signals): Generator<void, number[]> {
  for (const group of groups) signalGroup(group, signal);
  let left = groups;
  for (let waited = 0; left.length > 0 && waited < GRACE_MS; waited += POLL_MS) {
    yield;
    left = liveGroups(leader, left);
  }
  return left;
}

/**
 * Ends a child that leads its own group, and all that it started: SIGTERM, then SIGKILL after two seconds.
 * It yields to have its caller wait `POLL_MS`, so that a process that is exiting can finish the job without timers.
 */
export function* endTree(leader: number, env: Env): Generator<void, void> {
  if (OWN_GROUP) {
    const stubborn = yield* signalAndWait(leader, liveGroups(leader, [leader]), "SIGTERM");
    yield* signalAndWait(leader, stubborn, "SIGKILL");
  } else {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"], { env: { ...env }, windowsHide: true });
  }
}
