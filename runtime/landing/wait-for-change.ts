import type { WaitArgs } from "../base/wait/wait.ts";
import { ConditionalReader } from "../github/api/polled.ts";
import * as is from "../github/api/shape.ts";
import { describeTarget, prRef } from "../github/api/target.ts";
import { FREEZE_BRANCH } from "../github/pr/queue-branches.ts";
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
  isNested: true,
});

/** How a watch on a PR's verdict ended. */
interface Watch {
  pr: Snapshot;
  /** What the snapshot's merge rules said last. */
  latest: LandVerdict | undefined;
  looks: number;
}

/** Watches until the snapshot's merge rules give another verdict or time is up. */
const awaitOtherVerdict = async (landing: Landing, next: LandVerdict): Promise<Watch> => {
  const wait = new GitHubWait(landing.host, timesOf(landing), describeTarget(landing.target));
  const maxAgeMs = next.action === "checks_pending" ? CI_REREAD_MS : THREAD_REREAD_MS;
  const poller = new SnapshotPoller(wait.host, landing.target, { maxAgeMs });
  let watch: Watch | undefined;
  landing.awaitedVerdict = next;
  await wait.until(async () => {
    const pr = await poller.read();
    const hold = snapshotHold(factsOf(landing, pr));
    if (hold) notifyVerdict(landing, { ...hold, pr });
    const found = hold?.kind === "held" ? hold.next : undefined;
    const latest = found?.action === "conflict" && !poller.hasConfirmedConflict ? next : found;
    watch = { pr, latest, looks: (watch?.looks ?? 0) + 1 };
    wait.label = prRef(pr);
    const others = pr.freeze ? [{ repo: pr.repo, base: FREEZE_BRANCH, paths: [] }] : [];
    return { state: latest?.reason ?? "", result: latest?.action !== next.action || undefined, pr, others };
  });
  landing.awaitedVerdict = undefined;
  return watch as Watch;
};

const Watched = is.object({ state: is.string, updated_at: is.time });

/** Watches the PR and what it depends on, until either changes or time is up. */
const awaitDependency = async (landing: Landing, pr: Snapshot, next: LandVerdict, path: string): Promise<void> => {
  const wait = new GitHubWait(landing.host, timesOf(landing), prRef(pr));
  const polled = new ConditionalReader();
  const [, repo = pr.repo, number] = path.match(/^\/repos\/([^/]+\/[^/]+)\/\w+\/(\d+)/) ?? [];
  const others = [{ repo, number: Number(number), paths: [path] }];
  const read = async (path: string): Promise<is.Infer<typeof Watched> | undefined> => {
    const poll = await polled.read(await wait.host.github(), path, Watched);
    return poll.status === "read" ? poll.pages[0] : undefined;
  };
  await wait.until(async () => {
    const [dependency, own] = [await read(path), await read(`/repos/${pr.repo}/pulls/${pr.number}`)];
    const isSame = dependency?.state === "open" && Date.parse(own?.updated_at ?? "") === Date.parse(pr.updatedAt ?? "");
    return { state: next.reason, result: !isSame || undefined, pr, others };
  });
};

const CI_ENDINGS: Record<string, "ci_failed" | "conflict" | "timeout"> = {
  checks_failing: "ci_failed",
  conflict: "conflict",
  checks_pending: "timeout",
};

/** A wait for CI that ended badly comes with the report of `wait ci`, logs and all. */
const ciEnding = async (
  landing: Landing,
  awaited: LandVerdict,
  { pr, latest: next }: Watch,
): Promise<LandingEnd | undefined> => {
  const result = next && awaited.action === "checks_pending" && CI_ENDINGS[next.action];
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
  let hasWaited = false;
  if (next.action === "approval_unknown") host.output.note(`${next.reason}; waiting`);
  else if (awaitedPath) {
    await awaitDependency(landing, pr, next, awaitedPath);
    hasWaited = true;
  } else {
    const watch = await awaitOtherVerdict(landing, next);
    const ending = await ciEnding(landing, next, watch);
    if (ending) return ending;
    hasWaited = watch.looks > 1;
  }
  // Two of GitHub's servers may disagree for a while, and without this pause the PR would be judged in a tight loop.
  const ms = Math.max(0, Math.min(earliest - host.clock.now(), timeLeft(landing)));
  // A hold that the snapshot does not show, such as a gate's, is waited out here alone.
  const isWholeWait = !hasWaited && /^(gate_|approval_unknown)/.test(next.action);
  await (isWholeWait && host.pause ? host.pause(pr, ms, timeLeft(landing)) : host.clock.sleep(ms, host.signal));
  return undefined;
};

/** Takes up a wait that was cut short. The old verdict only says what to go on waiting for: the PR is read afresh. */
export const resumeWait = async (
  landing: Landing,
  awaited: LandVerdict,
): Promise<{ pr: Snapshot; ending: LandingEnd | undefined }> => {
  const watch = await awaitOtherVerdict(landing, awaited);
  return { pr: watch.pr, ending: await ciEnding(landing, awaited, watch) };
};
