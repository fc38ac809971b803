import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { SessionMoment } from "../../engine/automation/trigger-kinds/hook.ts";
import { assetPath } from "../../runtime/base/assets.ts";
import { keepEnded, type SessionAt } from "../../runtime/workspace/ledger/ended.ts";
import type { HookCall } from "./call.ts";
import { START_WAIT_S } from "./hooks.ts";
import { readTranscript } from "./transcript.ts";

const STILL_RUNNING = "Some jouet automations are still running; `jouet automation runs` will have their results.";

const sessionAt = ({ payload, workTree, ledger }: HookCall): SessionAt => ({
  session: payload.session,
  cwd: workTree.cwd,
  at: ledger.host.clock.now(),
});

/** Starts the runs in a separate process, which outlives the hook, cannot crash it and gets the user's GitHub token. */
const startRuns = async (call: HookCall, moment: SessionMoment, stdout: "pipe" | "ignore"): Promise<ChildProcess> => {
  const child = spawn(process.execPath, [assetPath("hook-runs.cjs"), moment, JSON.stringify(sessionAt(call))], {
    cwd: assetPath(""),
    stdio: ["ignore", stdout, "ignore"],
    detached: true,
    windowsHide: true,
  });
  await once(child, "spawn");
  return child;
};

const awaitRuns = async (call: HookCall): Promise<string[]> => {
  const { stdout } = await startRuns(call, "session_start", "pipe");
  const waitMs = Math.min(call.ledger.settings.startWaitMs, START_WAIT_S * 1000);
  const overdue = AbortSignal.timeout(waitMs);
  const signal = AbortSignal.any([overdue, call.ledger.host.signal]);
  const told: string[] = [];
  for await (const line of createInterface({ input: stdout as NodeJS.ReadableStream, signal }))
    told.push(JSON.parse(line));
  return overdue.aborted ? [...told, STILL_RUNNING] : told;
};

export const FIRE: Record<SessionMoment, (call: HookCall) => Promise<string[]>> = {
  session_start: awaitRuns,
  async agent_end(call) {
    await startRuns(call, "agent_end", "ignore");
    return [];
  },
  async session_shutdown(call) {
    keepEnded(call.ledger.host.env, { ...sessionAt(call), text: await readTranscript(call.payload.transcriptPath) });
    return [];
  },
};
