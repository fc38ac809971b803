import { LONGEST_PAUSE_MS } from "../../runtime/base/wait/wait.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import { ConditionalReader } from "../../runtime/github/api/polled.ts";
import * as is from "../../runtime/github/api/shape.ts";
import type { ParkedWait } from "../store/checkpoint.ts";
import type { ActiveRun } from "./active-run.ts";

type ProbeResult = { kind: "unchanged"; wait: ParkedWait } | { kind: "changed" | "unknown" };

/**
 * Asks whether what a parked run waits for has changed, with conditional requests, which cost no quota if it has not.
 * That spares a service without webhooks a replay and a query for each look. It brings `wait`'s ETags up to date.
 */
export const probe = async (
  github: () => GitHub,
  { run, clock }: ActiveRun,
  wait: ParkedWait,
): Promise<ProbeResult> => {
  const { probes } = wait;
  if (!probes || run.not_before < wait.wakeAt || clock.now() >= probes.resumeAt) return { kind: "unknown" };
  const client = github();
  const reader = new ConditionalReader(probes.tags);
  const isKnown = probes.paths.every((path) => path in probes.tags);
  let hasChanged = false;
  for (const path of probes.paths) {
    // The wait itself knows what to make of an outage or a refusal.
    const read = await reader.read(client, path, is.anything).catch(() => undefined);
    if (read?.status !== "read") return { kind: "unknown" };
    hasChanged ||= read.hasChanged;
  }
  probes.tags = reader.tags;
  if (hasChanged) return { kind: isKnown ? "changed" : "unknown" };
  const now = clock.now();
  const pauseMs = Math.max(probes.everyMs, Math.min(now - wait.quietSince, LONGEST_PAUSE_MS));
  return { kind: "unchanged", wait: { ...wait, parkedAt: now, wakeAt: Math.min(now + pauseMs, probes.resumeAt) } };
};
