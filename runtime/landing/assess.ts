import { startingComment } from "../github/event/comment.ts";
import { judge } from "../github/pr/judge.ts";
import { numberOf, readPr } from "../github/pr/read.ts";
import { isOpen, type Snapshot } from "../github/pr/snapshot.ts";
import { retryTransientErrors, withDeadline } from "../github/wait/outage.ts";
import { type Details, readDetails } from "./history/details.ts";
import { UpdateCommits } from "./history/update-commit.ts";
import type { Hold, Landing } from "./landing.ts";
import { approvalHold, hasMoved } from "./rules/approval.ts";
import { dependencyHold } from "./rules/dependency-update.ts";
import { dependsOnHold } from "./rules/depends-on.ts";
import { changing, criteriaOf, readinessHold, selectionHold } from "./rules/table.ts";

export interface Ready {
  kind: "ready";
  pr: Snapshot;
  details: Details;
}

export type Assessment = Ready | ({ pr: Snapshot } & (Hold | { kind: "merged" }));

/** Reads through an outage, once GitHub has answered at all or when told to wait. */
export const patiently = <T>({ host, deadline, options }: Landing, read: () => Promise<T>): Promise<T> => {
  if (options.dry_run) return read();
  const onFailure = ({ message }: Error): void => host.output.note(`${message}; still trying`);
  return retryTransientErrors(host, { deadline, retriesFirstRequest: options.wait, onFailure }, read);
};

const readSnapshot = async (landing: Landing): Promise<Snapshot> => {
  const pr = await readPr(landing.host, landing.target, { settle: landing.options.settle, isForMerge: true });
  // From here on it is this PR, whatever becomes of its branch.
  landing.target = numberOf(pr);
  return pr;
};

/** The gates that read the PR's commits, description or timeline. */
const hasDeepGates = ({ host, options }: Landing): boolean =>
  options.label.length + options.update_type.length > 0 || startingComment(host) !== undefined;

const doorHold = async ({ host }: Landing, pr: Snapshot): Promise<Hold | undefined> => {
  const next = await host.gateVerdict?.(pr);
  return next && { kind: "stuck", next };
};

/** `--sha` with `--update` also names the heads that updates have made from it, in this run or an earlier one. */
const followEarlierUpdates = async (landing: Landing, pr: Snapshot): Promise<void> => {
  const { options, pinned } = landing;
  if (!options.update || !pinned || pinned !== options.sha || pr.headOid.startsWith(pinned)) return;
  if (await new UpdateCommits(await landing.host.github(), pr).leadFrom(pinned)) landing.pinned = pr.headOid;
};

const assessSnapshot = async (landing: Landing, pr: Snapshot): Promise<Assessment> => {
  if (pr.state === "merged") return { kind: "merged", pr };
  await followEarlierUpdates(landing, pr);
  const unselected = selectionHold(landing, pr);
  if (unselected) return { ...unselected, pr };
  const unready = readinessHold(landing, pr);
  // A lapsed approval or an unwanted update is told at once, not after half an hour of CI.
  if (unready && !((hasDeepGates(landing) || hasMoved(landing, pr)) && isOpen(pr) && pr.lacking.length === 0))
    return { ...unready, pr };

  // A head that was ready may be followed by no other, even if the push lands before the next request.
  if (!unready) landing.pinned = pr.headOid;
  const github = await landing.host.github();
  const details = await readDetails(github, pr);
  if (details.headOid !== pr.headOid || details.base !== pr.base) return { ...changing(pr), pr };
  const updates = new UpdateCommits(github, pr, details.commits);
  const authored = landing.options.update_type.length > 0 ? { ...details, commits: await updates.others() } : details;
  const hold =
    dependencyHold(landing, pr, authored) ??
    (await approvalHold(landing, pr, details, updates)) ??
    unready ??
    (await dependsOnHold(landing, pr, details.body)) ??
    (await doorHold(landing, pr));
  return hold ? { ...hold, pr } : { kind: "ready", pr, details };
};

/** Tells the door of the verdict. */
export const shown = (landing: Landing, assessment: Assessment): Assessment => {
  const { host, options } = landing;
  const judgement = host.onJudged && judge(assessment.pr, host.clock.now(), criteriaOf(options));
  if (judgement)
    host.onJudged?.(assessment.pr, assessment.kind === "stuck" ? { ...judgement, next: assessment.next } : judgement);
  return assessment;
};

/** Reads the PR and puts it through every gate. */
export const assess = (landing: Landing): Promise<Assessment> =>
  patiently(landing, async () => {
    const pr = await readSnapshot(landing);
    return shown(landing, await assessSnapshot(landing, pr));
  });

/** The last read before a merge: nothing else is asked of GitHub between this judgement and the write. */
export const reassess = async (landing: Landing, ready: Ready): Promise<Assessment> => {
  // Sitting out a rate limit here would leave the earlier pages minutes old at the merge.
  const pr = await readSnapshot({ ...landing, host: withDeadline(landing.host, landing.host.clock.now()) });
  if (pr.state === "merged") return { kind: "merged", pr };
  const isEdited = (["base", "title", "editedAt"] as const).some((field) => pr[field] !== ready.pr[field]);
  // A label can be taken off and put back by someone else, which only the timeline would show.
  const isTouched = isEdited || (hasDeepGates(landing) && pr.updatedAt !== ready.pr.updatedAt);
  const hold =
    selectionHold(landing, pr) ??
    (isTouched ? changing(pr) : readinessHold(landing, pr)) ??
    (await doorHold(landing, pr));
  return shown(landing, hold ? { ...hold, pr } : { ...ready, pr });
};
