import { decidingChecks, LABEL, workOf } from "./model-world.ts";

/** Judges from the simulator's own state and from the requests on the wire. It uses nothing of the runtime. */

/** The most that a merge may lag behind the start of its read: quick retries, but no sitting out a rate limit. */
const FRESH_MS = 15_000;

const isGreen = ({ state }) => ["success", "neutral", "skipped"].includes(state);

/** GitHub's timestamps stop at the second. */
const second = (time) => Math.floor(time / 1000);

const checkBlockers = (pr, truth) => {
  const current = decidingChecks(pr, truth);
  const runs = pr.headCommit.checks.suites.flatMap(({ workflowRun }) => workflowRun ?? []);
  const realRuns = runs.filter(({ state }) => state !== "skipped");
  const newestRuns = [...new Map(realRuns.map((run) => [workOf(run, truth), run])).values()];
  const isSinceReopening = ({ createdAt, startedAt }) => second(startedAt ?? createdAt) >= second(truth.reopenedAt);
  const required = pr.rules.flatMap(({ checks }) => checks.map(({ name }) => name));
  return [
    current.length === 0 && "no checks",
    truth.skippedHead === pr.headCommit && "CI has only skipped the draft",
    truth.reopenedAt !== null && !current.some(isSinceReopening) && "nothing has run since the reopening",
    ...current.map((check) => !isGreen(check) && `check ${check.name}`),
    ...newestRuns.map((run) => !isGreen(run) && `workflow ${run.workflow.name}`),
    ...required.map((name) => !current.some((check) => check.name === name) && `missing check ${name}`),
  ];
};

const reviewBlockers = (pr) => {
  const verdict = pr.reviews.at(-1)?.state;
  return [
    verdict === "changes_requested" && "changes requested",
    verdict !== "approved" && pr.rules.some(({ options }) => options.reviews) && "no approval",
    ...pr.threads.map((thread) => !thread.resolved && `thread ${thread.id}`),
  ];
};

const strangersPushes = (pr, { updates }) =>
  pr.origin.repo.activity.filter(
    ({ branch, actor, after }) => branch === pr.head && !pr.repo.hasWriteAccess(actor) && !updates.has(after),
  );

/** With no label, whoever started the run saw the PR as it then was. */
const sightBlockers = (pr, truth, seen) => [
  strangersPushes(pr, truth).some(({ id }) => id > seen.lastPush) && "a commit that nobody saw",
  pr.base !== seen.base && "a base that nobody saw",
];

/** The label's last giving, and whatever would void it by coming later. IDs give the true order. */
const approvalOf = (pr, truth) => ({
  given: pr.timeline.findLast(({ typename, label }) => typename === "LabeledEvent" && label === LABEL),
  voiding: [
    ...pr.timeline.filter(({ typename }) => typename === "BaseRefChangedEvent"),
    ...strangersPushes(pr, truth).map(({ id, at }) => ({ id, createdAt: at })),
  ],
});

const approvalBlockers = (pr, truth) => {
  const { given, voiding } = approvalOf(pr, truth);
  if (given && !pr.repo.hasWriteAccess(given.actor)) return ["label from a non-writer"];
  return given && voiding.some(({ id }) => id > given.id) ? ["label for another head or base"] : [];
};

const BEHIND = "behind its base";

const stateOf = ({ pr, truth }, usesLabel, seen) => ({
  head: pr.sha,
  blockers: [
    pr.state !== "open" && pr.state,
    pr.draft && "draft",
    pr.conflicting && "conflict",
    ...["do-not-merge", "wip"].map((label) => pr.findLabel(label) && `label ${label}`),
    usesLabel && !pr.findLabel(LABEL) && "no label",
    pr.repo.prs.some((other) => other.head === pr.base && other.state !== "closed") && "stacked on another PR",
    pr.behind && pr.rules.some(({ options }) => options.strict) && BEHIND,
    ...(seen && !usesLabel ? sightBlockers(pr, truth, seen) : []),
    ...checkBlockers(pr, truth),
    ...reviewBlockers(pr),
  ].filter(Boolean),
  approval: usesLabel ? approvalBlockers(pr, truth) : [],
});

/** A label from the same second as a push cannot be shown to cover it. Being behind is for `--update` to mend. */
export const mustLand = (world, usesLabel) => {
  const { blockers, approval } = stateOf(world, usesLabel);
  const { given, voiding } = approvalOf(world.pr, world.truth);
  const isTied = usesLabel && voiding.some(({ createdAt }) => second(createdAt) === second(given.createdAt));
  return blockers.every((blocker) => blocker === BEHIND) && approval.length === 0 && !isTied;
};

export const isMerge = ({ method, url }) => method === "PUT" && url.endsWith("/merge");
export const isLaterPage = ({ body = "" }) => /"c0":"/.test(body);
const startsRead = ({ body = "" }) => body.includes("mergeStateStatus");
const readsTimeline = ({ body = "" }) => body.includes("$eventsAfter");

/** A read takes several requests, so it is blamed only for what stood from its first to its last. */
const throughout = (seen, key) => seen[0][key].filter((blocker) => seen.every((state) => state[key].includes(blocker)));

/**
 * A transport to the simulator for one run, which adds to `violations` what that run does wrong.
 * `inFlight` is what happens after a request is sent and before GitHub gets it.
 */
export const watched = ({ sim, clock }, world, usesLabel, violations) => {
  const { pr } = world;
  let seen = null;
  let read = [];
  let sinceTimeline = [];

  const judgeMerge = () => {
    if (read.length === 0) return violations.push("merged twice: a merge was sent with no read since the last one");
    if (usesLabel && sinceTimeline.length === 0) return violations.push("not ready: the label's giver was never read");
    const ageOf = ([first]) => clock.now() - first.at;
    // The timeline is read just before the rest. If that was long ago, it is no excuse for what happened since.
    const approval = usesLabel ? throughout(ageOf(sinceTimeline) > FRESH_MS ? read : sinceTimeline, "approval") : [];
    const blockers = [...throughout(read, "blockers"), ...approval];
    if (blockers.includes("merged")) violations.push("merged twice: it was already merged when last read");
    else if (blockers.length > 0) violations.push(`not ready: ${blockers.join(", ")}`);
    if (ageOf(read) > FRESH_MS) violations.push(`stale: the last read began ${ageOf(read)} ms before the merge`);
  };

  const merge = async (request, signal, inFlight) => {
    judgeMerge();
    await inFlight();
    const [judged] = read;
    const before = sim.merges.length;
    read = [];
    try {
      return await sim.transport(request, signal);
    } finally {
      const made = sim.merges.slice(before).find(({ via }) => via !== "test");
      if (made && made.sha !== judged?.head) violations.push("wrong head: it merged a commit that it had not read");
    }
  };

  return async (request, signal, inFlight) => {
    if (isMerge(request)) return merge(request, signal, inFlight);
    // A rival's whole run can happen inside one request. That time is the test's doing, and no wait of the product's.
    const sentAt = clock.now();
    await inFlight();
    for (const state of new Set([...read, ...sinceTimeline])) state.at += clock.now() - sentAt;
    const response = await sim.transport(request, signal);
    if (response.status === 202 && request.url.endsWith("/update-branch")) world.updated();
    if (response.status !== 200) return response;
    if (startsRead(request)) seen ??= { base: pr.base, lastPush: pr.origin.repo.activity.at(-1).id };
    const state = { ...stateOf(world, usesLabel, seen), at: clock.now() };
    if (startsRead(request)) read = [state];
    else if (read.length > 0) read.push(state);
    if (readsTimeline(request)) sinceTimeline = [state];
    else if (sinceTimeline.length > 0) sinceTimeline.push(state);
    return response;
  };
};
