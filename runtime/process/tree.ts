import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { Env } from "../host.ts";
import { OWN_GROUP } from "./launch.ts";

const GRACE_MS = 2000;
const POLL_MS = 25;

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

/** Signals the tree and returns the groups that outlast the grace period. */
const signalAndWait = async (leader: number, groups: number[], signal: NodeJS.Signals): Promise<number[]> => {
  for (const group of groups) signalGroup(group, signal);
  let left = groups;
  // Real timers, not the host's clock: processes need real time to end, even when waits are simulated.
  for (let waited = 0; left.length > 0 && waited < GRACE_MS; waited += POLL_MS) {
    await setTimeout(POLL_MS);
    left = liveGroups(leader, left);
  }
  return left;
};

/** Ends a child that leads its own group, and all that it started, at once. */
export const killTree = (leader: number, env: Env): void => {
  if (OWN_GROUP) for (const group of liveGroups(leader, [leader])) signalGroup(group, "SIGKILL");
  else spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"], { env: { ...env }, windowsHide: true });
};

/** Like `killTree`, after two seconds in which to act on SIGTERM. */
export const endTree = async (leader: number, env: Env): Promise<void> => {
  if (!OWN_GROUP) return killTree(leader, env);
  const stubborn = await signalAndWait(leader, liveGroups(leader, [leader]), "SIGTERM");
  await signalAndWait(leader, stubborn, "SIGKILL");
};
