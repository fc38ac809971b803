import { LABEL } from "./model-world.ts";

/** Judges from the simulator's own state and from the requests on the wire. It uses nothing of the runtime. */

/** The most that a merge may lag behind the start of its read: quick retries, but no sitting out a rate limit. */
const FRESH_MS = 15_000;

const isGreen = ({ state }) => ["success", "neutral", "skipped"].includes(state);

const checkBlockers = (pr) => {
  const { current, suites } = pr.headCommit.checks;
  const runs = suites.flatMap(({ workflowRun }) => workflowRun ?? []);
  const newestRuns = [...new Map(runs.map((run) => [run.workflow, run])).values()];
  const required = pr.rules.flatMap(({ checks }) => checks.map(({ name }) => name));
  return [
    current.length === 0 && "no checks",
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

/** The label's last giving, and whatever would void it by coming later. IDs give the true order. */
const approvalOf = (pr) => ({
  given: pr.timeline.findLast(({ typename, label }) => typename === "LabeledEvent" && label === LABEL),
  voiding: [
    ...pr.timeline.filter(({ typename }) => typename === "BaseRefChangedEvent"),
    ...pr.origin.repo.activity
      .filter(({ branch, actor }) => branch === pr.head && !pr.repo.hasWriteAccess(actor))
      .map(({ id, at }) => ({ id, createdAt: at })),
  ],
});

const approvalBlockers = (pr) => {
  const { given, voiding } = approvalOf(pr);
  if (given && !pr.repo.hasWriteAccess(given.actor)) return ["label from a non-writer"];
  return given && voiding.some(({ id }) => id > given.id) ? ["label for another head or base"] : [];
};

const stateOf = (pr, usesLabel) => ({
  head: pr.sha,
  blockers: [
    pr.state !== "open" && pr.state,
    pr.draft && "draft",
    pr.conflicting && "conflict",
    ...["do-not-merge", "wip"].map((label) => pr.findLabel(label) && `label ${label}`),
    usesLabel && !pr.findLabel(LABEL) && "no label",
    ...checkBlockers(pr),
    ...reviewBlockers(pr),
  ].filter(Boolean),
  approval: usesLabel ? approvalBlockers(pr) : [],
});

/** GitHub's timestamps stop at the second, so a label from the same second as a push cannot be shown to cover it. */
export const mustLand = (pr, usesLabel) => {
  const { blockers, approval } = stateOf(pr, usesLabel);
  const { given, voiding } = approvalOf(pr);
  const second = ({ createdAt }) => Math.floor(createdAt / 1000);
  const isTied = usesLabel && voiding.some((event) => second(event) === second(given));
  return blockers.length + approval.length === 0 && !isTied;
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
export const watched = ({ sim, clock }, pr, usesLabel, violations) => {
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
    await inFlight();
    const response = await sim.transport(request, signal);
    if (response.status !== 200) return response;
    const state = { ...stateOf(pr, usesLabel), at: clock.now() };
    if (startsRead(request)) read = [state];
    else if (read.length > 0) read.push(state);
    if (readsTimeline(request)) sinceTimeline = [state];
    else if (sinceTimeline.length > 0) sinceTimeline.push(state);
    return response;
  };
};
