import type { Host } from "../../host.ts";
import { waitCi } from "../../wait/ci.ts";
import { THREAD_READ_MS } from "../../wait/pr.ts";
import { PrWatch } from "../../wait/pr-watch.ts";
import { Wait, type WaitArgs } from "../../wait/wait.ts";
import { GRACE_MS } from "../pr/attention.ts";
import type { Verdict } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { prRef } from "../target.ts";
import { filterOf, readinessHold, selectionHold } from "./gates.ts";
import type { Landing } from "./landing.ts";
import type { Ending } from "./report.ts";

const timesOf = ({ host, options, deadline }: Landing): WaitArgs => ({
  timeout: Math.max(0, deadline - host.clock.now()) / 1000,
  interval: options.interval,
});

const ENDINGS: Record<string, "ci_failed" | "conflict" | "timeout"> = {
  failure: "ci_failed",
  conflict: "conflict",
  timeout: "timeout",
};

const awaitChecks = async (landing: Landing, pr: Snapshot, next: Verdict): Promise<Ending | undefined> => {
  let latest = next;
  const host: Host = {
    ...landing.host,
    onJudged(seen, judgement) {
      latest = judgement.next;
      landing.host.onJudged?.(seen, judgement);
    },
  };
  const appear = Math.max(0, pr.headSeenAt + GRACE_MS - host.clock.now()) / 1000;
  const args = {
    ...timesOf(landing),
    ...filterOf(landing.options),
    pr: prRef(pr),
    repo: undefined,
    sha: undefined,
    all: false,
  };
  const ci = await waitCi({ ...args, appear_timeout: Math.max(appear, args.interval) }, host);
  const result = ENDINGS[(ci.json as { result: string }).result];
  return result && { result, next: latest, ci };
};

/** Watches until the gates that need no further request say something else. */
const awaitChange = async (landing: Landing, first: Snapshot, next: Verdict): Promise<Ending | undefined> => {
  const wait = new Wait(landing.host, timesOf(landing), prRef(first));
  const watch = new PrWatch(wait.host, landing.target, { maxAgeMs: THREAD_READ_MS });
  const hasChanged = await wait.until(async () => {
    const pr = await watch.look();
    const hold = selectionHold(landing, pr) ?? readinessHold(landing, pr);
    const isSame = hold?.kind === "stuck" && hold.next.action === next.action;
    return { state: next.reason, result: !isSame || undefined };
  });
  return hasChanged ? undefined : { result: "timeout", next };
};

/** Waits for what holds a PR up to pass. Gives an ending if it cannot, and nothing when it is time to judge again. */
export const waitOut = async (landing: Landing, pr: Snapshot, next: Verdict): Promise<Ending | undefined> => {
  const { host, deadline, options } = landing;
  const left = deadline - host.clock.now();
  if (left <= 0) return { result: "timeout", next };
  if (next.action === "checks_pending") return awaitChecks(landing, pr, next);
  if (next.action !== "approval_unknown") return awaitChange(landing, pr, next);
  await host.clock.sleep(Math.min(options.interval * 1000, left), host.signal);
  return undefined;
};
