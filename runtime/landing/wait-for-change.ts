import type { WaitArgs } from "../base/wait/wait.ts";
import { ConditionalReader } from "../github/api/polled.ts";
import * as is from "../github/api/shape.ts";
import { prRef } from "../github/api/target.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import { CI_REREAD_MS, waitCi } from "../github/wait/ci.ts";
import { GitHubWait } from "../github/wait/github-wait.ts";
import { THREAD_REREAD_MS } from "../github/wait/pr.ts";
import { SnapshotPoller } from "../github/wait/pr-watch.ts";
import { factsOf, type HeldPr, type LandVerdict, notifyVerdict } from "./assess.ts";
import type { Landing } from "./landing.ts";
import type { LandingEnd } from "./report.ts";
import { snapshotHold } from "./rules/decide.ts";
import { criteriaOf } from "./rules/options.ts";

const timeLeft = ({ host, deadline }: Landing): number => Math.max(0, deadline - host.clock.now());

const timesOf = (landing: Landing): WaitArgs => ({
  timeout: timeLeft(landing) / 1000,
  interval: landing.options.interval,
});

/** Watches until the snapshot's merge rules give another verdict or time is up, and gives their last one. */
const awaitOtherVerdict = async (
  landing: Landing,
  first: Snapshot,
  next: LandVerdict,
): Promise<LandVerdict | undefined> => {
  const wait = new GitHubWait(landing.host, timesOf(landing), prRef(first));
  const maxAgeMs = next.action === "checks_pending" ? CI_REREAD_MS : THREAD_REREAD_MS;
  const watch = new SnapshotPoller(wait.host, landing.target, { maxAgeMs });
  let latest: LandVerdict | undefined;
  await wait.until(async () => {
    const pr = await watch.read();
    const hold = snapshotHold(factsOf(landing, pr));
    if (hold) notifyVerdict(landing, { ...hold, pr });
    latest = hold?.kind === "held" ? hold.next : undefined;
    const isUnconfirmed = latest?.action === "conflict" && !watch.hasConfirmedConflict;
    if (isUnconfirmed) latest = next;
    return { state: latest?.reason ?? "", result: latest?.action !== next.action || undefined, pr };
  });
  return latest;
};

const Watched = is.object({ state: is.string, updated_at: is.time });

/** Watches the PR and what it depends on, until either changes or time is up. */
const awaitDependency = async (landing: Landing, pr: Snapshot, next: LandVerdict, path: string): Promise<void> => {
  const wait = new GitHubWait(landing.host, timesOf(landing), prRef(pr));
  const polled = new ConditionalReader();
  const read = async (path: string): Promise<is.Infer<typeof Watched> | undefined> => {
    const poll = await polled.read(await wait.host.github(), path, Watched);
    return poll.status === "read" ? poll.pages[0] : undefined;
  };
  await wait.until(async () => {
    const [dependency, own] = [await read(path), await read(`/repos/${pr.repo}/pulls/${pr.number}`)];
    const isSame = dependency?.state === "open" && Date.parse(own?.updated_at ?? "") === Date.parse(pr.updatedAt ?? "");
    return { state: next.reason, result: !isSame || undefined, pr };
  });
};

const CI_ENDINGS: Record<string, "ci_failed" | "conflict" | "timeout"> = {
  checks_failing: "ci_failed",
  conflict: "conflict",
  checks_pending: "timeout",
};

/** A wait for CI that ended badly comes with the report of `wait ci`, logs and all. */
const ciEnding = async (landing: Landing, pr: Snapshot, next: LandVerdict): Promise<LandingEnd | undefined> => {
  const result = CI_ENDINGS[next.action];
  if (!result) return undefined;
  if (result === "conflict") return { result, next };
  const { onJudged: _, ...host } = landing.host;
  const once = { ...timesOf(landing), timeout: 0, appear_timeout: Infinity, all: false };
  const args = { ...once, ...criteriaOf(landing.options), pr: prRef(pr), repo: undefined, sha: undefined };
  return { result, next, ci: await waitCi(args, host) };
};

/** Waits for what holds a PR up to pass. Gives an ending if it cannot, and nothing when it is time to judge again. */
export const waitForChange = async (
  landing: Landing,
  { pr, next, awaitedPath }: HeldPr,
): Promise<LandingEnd | undefined> => {
  const { host, options } = landing;
  if (timeLeft(landing) === 0) return { result: "timeout", next };
  const earliest = host.clock.now() + options.interval * 1000;
  if (next.action === "approval_unknown") host.output.note(`${next.reason}; waiting`);
  else if (next.action === "depends_on" && awaitedPath) await awaitDependency(landing, pr, next, awaitedPath);
  else {
    const latest = await awaitOtherVerdict(landing, pr, next);
    const ending = latest && next.action === "checks_pending" ? await ciEnding(landing, pr, latest) : undefined;
    if (ending) return ending;
  }
  // Two of GitHub's servers may disagree for a while, and without this pause the PR would be judged in a tight loop.
  await host.clock.sleep(Math.max(0, Math.min(earliest - host.clock.now(), timeLeft(landing))), host.signal);
  return undefined;
};
