import type { FiringContext } from "../../automation/fires.ts";
import { logFailure } from "../../background/chore.ts";
import {
  commitOf,
  type GitHubEvent,
  queueBranchOf,
  type WebhookPayload,
  wakeOf,
} from "../../github/webhook-payload.ts";
import {
  commitKey,
  type DeferredEvent,
  deferredEvents,
  endedJobs,
  failedCommits,
  runningJobs,
} from "../../store/ci-progress.ts";
import { enqueueAll } from "../../store/queue.ts";
import type { Query } from "../../store/sql.ts";
import { DEFER_BRIEFLY_MS, dueTime, leavesChecksOut, QUIET_MS } from "./deferral.ts";
import { automationsFor, firesOfEvent, type MatchContext } from "./match.ts";

// A job that starts, or that ends while others run, leaves a PR as unready as it was. Such events are deferred and count
// as one, so that a large matrix does not have its PR read, and its report rewritten, for each job. They are not dropped,
// because the jobs that seem to be running may have ended unheard, or may be ones that a landing ignores.

/** What an event says of one job or, without `job`, of a whole suite. */
interface CiStep {
  suite: number | "statuses" | undefined;
  job?: number | string | undefined;
  outcome: "started" | "passed" | "failed";
}

const PROGRESS_ACTIONS = ["created", "requested", "in_progress", "completed"];
const PASSES = ["success", "neutral", "skipped"];

const outcomeOf = (hasEnded: boolean, conclusion: string | null | undefined): CiStep["outcome"] => {
  if (!hasEnded) return "started";
  return PASSES.includes(conclusion ?? "") ? "passed" : "failed";
};

const stepOf = ({ name, payload }: GitHubEvent, ownAppId: number | undefined): CiStep | undefined => {
  const { action = "", check_run: run, check_suite: suite, workflow_run: workflow, context, state } = payload;
  if (name === "status")
    return { suite: "statuses", job: context ?? "", outcome: outcomeOf(state !== "pending", state) };
  // Our own checks are reports and gates. One that is in progress may itself be waiting for CI.
  const isOurs = ownAppId !== undefined && (run ?? suite)?.app?.id === ownAppId;
  const work = run ?? suite ?? workflow;
  if (!work || isOurs || !PROGRESS_ACTIONS.includes(action)) return undefined;
  const outcome = outcomeOf(action === "completed" || work.status === "completed", work.conclusion);
  if (name === "check_run") return { suite: run?.check_suite?.id, job: run?.id ?? "", outcome };
  if (name === "check_suite") return { suite: suite?.id, outcome };
  return name === "workflow_run" ? { suite: workflow?.check_suite_id, outcome } : undefined;
};

/** Records the step, and says whether it can wait. `commit` starts every key. */
const recordStep = async (query: Query, commit: string, { suite, job, outcome }: CiStep): Promise<boolean> => {
  const key = `${commit}${suite} ${job ?? ""}`;
  if (outcome === "started") {
    if (job !== undefined && !(await endedJobs.has(query, key))) await runningJobs.set(query, key, query.clock.now());
    return true;
  }
  // The end of a suite makes up for any of its jobs whose own webhook was lost.
  if (job === undefined) await runningJobs.deleteAll(query, key);
  else {
    await runningJobs.delete(query, key);
    await endedJobs.set(query, key, 1);
  }
  // The first failure changes the verdict. The jobs that are cancelled because of it do not.
  if (outcome === "failed" && !(await failedCommits.has(query, commit))) {
    await failedCommits.set(query, commit, 1);
    return false;
  }
  return (await runningJobs.all(query, commit)).size > 0;
};

/** As much of the payload as says which PRs it is about and who sent it. */
const trimmed = ({ name, payload }: GitHubEvent): WebhookPayload => {
  const { action, sha, repository, sender, check_run, check_suite, workflow_run } = payload;
  const {
    event,
    head_sha,
    head_branch,
    head_repository: head,
    pull_requests,
  } = check_run ?? check_suite ?? workflow_run ?? {};
  const head_repository = head && { id: head.id, full_name: head.full_name };
  const work = head_sha && { [name]: { event, head_sha, head_branch, head_repository, pull_requests } };
  const branch = queueBranchOf(name, payload);
  return {
    ...(branch && { branches: [{ name: branch, commit: { sha } }] }),
    action,
    sha,
    repository: { id: repository?.id },
    sender: { login: sender?.login },
    ...work,
  };
};

/** Notes what a webhook says of CI. Says whether its `pr.changed` is deferred, which leaves it to `fireDeferred`. */
export const deferIfProgress = async (context: MatchContext, event: GitHubEvent): Promise<boolean> => {
  const { name, payload, repo } = event;
  const step = stepOf(event, context.settings.app?.id);
  const sha = commitOf(payload);
  if (!step || !sha) return false;
  const commit = commitKey(repo.id, sha);
  // Two branches can be at one commit, and an event about one does not stand for the other.
  const listed = (payload.check_run ?? payload.check_suite ?? payload.workflow_run)?.pull_requests ?? [];
  const key = commit + listed.map((pr) => pr?.number).join();
  const hasFilter = (await automationsFor(context, repo)).some(leavesChecksOut);
  return context.sql.write(async (query) => {
    const canWait = await recordStep(query, commit, step);
    if (!canWait) await deferredEvents.delete(query, key);
    else {
      const dueAt = await dueTime(query, commit, await deferredEvents.get(query, key), hasFilter);
      await deferredEvents.set(query, key, { repo, name, payload: trimmed(event), dueAt });
    }
    return canWait;
  });
};

/** A time too far ahead was set before the clock was put back. */
const isDue = ({ dueAt }: DeferredEvent, now: number): boolean => dueAt <= now || dueAt > now + 2 * QUIET_MS.most;

const fireOne = async (context: FiringContext & MatchContext, key: string, deferred: DeferredEvent): Promise<void> => {
  const { sql, directory, bus } = context;
  const { name } = deferred;
  const payload = deferred.payload as WebhookPayload;
  const repo = await directory.confirm(deferred.repo);
  const fires = repo ? await firesOfEvent(context, { name, payload, repo, isPolled: false }) : [];
  const changes = fires.filter(({ collapses }) => collapses);
  await sql.write(async (query) => {
    await deferredEvents.delete(query, key);
    await enqueueAll(query, changes);
  });
  bus.send("wake", wakeOf(name, payload, deferred.repo));
  bus.send("queued", undefined);
};

/** Fires `pr.changed`, and wakes waiting runs, for each deferred event that is due. */
export const fireDeferred = async (context: FiringContext & MatchContext): Promise<void> => {
  const { sql, clock } = context;
  for (const [key, deferred] of await deferredEvents.all(sql.read)) {
    if (!isDue(deferred, clock.now())) continue;
    // Putting it off claims it, so that other services leave it alone, and so that it is tried again if this fails.
    const isOurs = await sql.write(async (query) => {
      if ((await deferredEvents.get(query, key))?.dueAt !== deferred.dueAt) return false;
      await deferredEvents.set(query, key, { ...deferred, dueAt: clock.now() + DEFER_BRIEFLY_MS });
      return true;
    });
    if (isOurs)
      fireOne(context, key, deferred).catch((error: unknown) =>
        logFailure(context, `looking at the checks of ${deferred.repo.name}`, error),
      );
  }
};
