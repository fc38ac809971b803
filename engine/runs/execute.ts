import { EXIT, JouetError, toJouetError } from "../../runtime/base/errors.ts";
import { once } from "../../runtime/base/once.ts";
import { formatElapsed } from "../../runtime/base/text/duration.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import { API_LAG_MS } from "../../runtime/github/api/lag.ts";
import type { RunReport } from "../../runtime/routine/run-routine.ts";
import type { Automation } from "../automation/automation.ts";
import { canChange } from "../automation/can-change.ts";
import { problemText } from "../automation/parse.ts";
import type { AutomationRegistry } from "../automation/registry.ts";
import { withSessionWorkTree } from "../automation/session.ts";
import { triggersOf } from "../automation/triggers.ts";
import { startTimer } from "../background/timer.ts";
import { gatedFromRest } from "../gates/subject.ts";
import { factsOf, hasFilters, passesFilters, type RestPrOrIssue } from "../github/filters.ts";
import type { Repo } from "../github/repo.ts";
import { PR_CHANGED, type WebhookPayload } from "../github/webhook-payload.ts";
import { AWAITS_APPROVAL, awaitsApproval } from "../store/approval.ts";
import { refund } from "../store/controls.ts";
import { type ClaimedRun, finish, giveBack, handOver, holdsLease } from "../store/leases.ts";
import { BY_HAND, type Ending } from "../store/run-row.ts";
import { type Query, StoreFailure } from "../store/sql.ts";
import { untrustedAuthorReason } from "../triggers/intake/untrusted-authors.ts";
import { WorkerDied } from "../workers/thread.ts";
import { type ActiveRun, RunCancelled } from "./active-run.ts";
import { Attempt, type AttemptDependencies, type CheckSubject } from "./attempt.ts";
import { type Conclusion, conclude } from "./conclude.ts";
import type { FollowUpDependencies } from "./follow-ups.ts";
import { redactReport } from "./redaction.ts";

export type ExecuteDependencies = AttemptDependencies & FollowUpDependencies;

/** What becomes of a run, ready to be stored. */
export interface Settlement {
  status: Ending | "given back";
  store(query: Query): Promise<void>;
}

const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 600_000;
/** The longest that a timer can be set for. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

const ended = (run: ClaimedRun, conclusion: Conclusion): Settlement => ({
  status: conclusion.status,
  async store(query) {
    if (await finish(query, run, conclusion)) await conclusion.alongside?.(query);
  },
});

/** A run that was never allowed to start does not count towards its automation's limits. */
const refused = (run: ClaimedRun, reason: string): Settlement =>
  ended(run, { status: "skipped", reason, alongside: (query) => refund(query, run.automation_key) });

const requeue = (run: ClaimedRun, why: string, delayMs = 0): Settlement => ({
  status: "given back",
  async store(query) {
    if (await holdsLease(query, run)) await giveBack(query, run, why, delayMs);
  },
});

const isRetryableCancellation = (reason: unknown): reason is RunCancelled =>
  reason instanceof RunCancelled && reason.why !== "deadline";

const afterCancellation = (run: ClaimedRun, { why, message }: RunCancelled): Settlement =>
  why === "shutdown"
    ? { status: "given back", store: (query) => handOver(query, run, message) }
    : requeue(run, message);

const afterOutage = ({ run, clock }: ActiveRun, why: string, error: unknown): Settlement => {
  const backoffMs = Math.min(FIRST_RETRY_MS * 2 ** (run.attempts - 1), LONGEST_RETRY_MS);
  return requeue(
    run,
    why,
    Math.max(backoffMs, ((error instanceof TransientError && error.retryAt) || 0) - clock.now()),
  );
};

const goneReason = (registry: AutomationRegistry, { automation }: ClaimedRun): string => {
  const problem = registry.problems().find((found) => found.automation === automation);
  return problem ? `its definition has a mistake: ${problemText(problem)}` : "the automation is no longer defined";
};

type PrReader = () => Promise<RestPrOrIssue | undefined>;

/** A webhook can be late or out of order, so what it said of the PR is read again. */
const stillPassesFilters = async (run: ClaimedRun, automation: Automation, readPr: PrReader): Promise<boolean> => {
  const { event } = run;
  if (!run.repo || !run.pr || event?.kind !== "github" || event.name === "push") return true;
  const names = event.name === PR_CHANGED ? [PR_CHANGED] : [event.name, `${event.name}.${event.action}`];
  const triggers = triggersOf(automation, "github").filter(({ github }) => names.includes(github));
  if (triggers.length === 0 || !triggers.every(hasFilters)) return true;
  const pr = await readPr();
  // Other events are about their moment, and only a label is a lasting consent that can be taken back.
  return (
    pr !== undefined &&
    triggers.some((trigger) =>
      passesFilters(event.name === PR_CHANGED ? trigger : { labels: trigger.labels }, factsOf(pr)),
    )
  );
};

/** What the run's check is about: the event's PR or merge group, which is the one that the routine is shown. */
const checkSubjectOf = async ({ event }: ClaimedRun, repo: Repo, readPr: PrReader): Promise<CheckSubject> => {
  const hook = event?.payload as WebhookPayload | undefined;
  if (event?.name === "merge_group" && event.action === "checks_requested")
    return { head: hook?.merge_group?.head_sha };
  const pr = gatedFromRest(repo, hook?.pull_request ?? (await readPr()));
  return { head: pr?.head, pr };
};

const failedReport = (error: JouetError): RunReport => ({
  exitCode: error.exitCode,
  printed: "",
  document: error.document,
  planned: [],
  error,
  notices: [],
});

const attemptRun = async (
  parts: ExecuteDependencies,
  active: ActiveRun,
  automation: Automation,
): Promise<Settlement> => {
  const { run } = active;
  // The routine is loaded once, so that the one that is found to only read is the one that runs.
  const load = once(() => parts.loader.routineOf(automation));
  const isUnapproved = run.trigger_kind !== BY_HAND && (await awaitsApproval(parts.sql.read, automation));
  if (isUnapproved && (await canChange(automation, load))) return refused(run, AWAITS_APPROVAL);

  const repo = automation.home ?? (run.repo ? await parts.directory.locate(run.repo) : undefined);
  const readPr: PrReader = once(async () =>
    repo && run.pr ? parts.access.reader(repo).find(`/repos/${repo.name}/pulls/${run.pr}`) : undefined,
  );
  if (!(await stillPassesFilters(run, automation, readPr))) {
    // The API may only be lagging behind the webhook, so the PR is read once more before the run is skipped.
    if (run.attempts === 1 && active.clock.now() - run.queued_at < API_LAG_MS)
      return requeue(run, "GitHub does not show what the event said yet", API_LAG_MS);
    return ended(run, { status: "skipped", reason: "the PR no longer passes the trigger's filters" });
  }

  const untrusted = await untrustedAuthorReason(parts, automation, { event: run.event, repo }, readPr);
  if (untrusted) return refused(run, untrusted);

  const subject = repo && automation.report === "check" ? await checkSubjectOf(run, repo, readPr) : {};
  const attempt = new Attempt(parts, active, automation, repo, subject);
  const report = await load()
    .then((loaded) => attempt.run(withSessionWorkTree(loaded, run.event)))
    .catch((error) => failedReport(toJouetError(error)));
  const { error } = report;
  if (isRetryableCancellation(error)) return afterCancellation(run, error);
  if (error instanceof WorkerDied) return requeue(run, error.message);
  if (error instanceof StoreFailure) throw error;
  const isTransient = error instanceof TransientError || (report.exitCode === EXIT.remote && attempt.isGitHubDown);
  if (isTransient && !active.hasWritten)
    return afterOutage(active, error?.message ?? "GitHub was not answering", error);
  const conclusion = await conclude(parts, attempt, redactReport(report, parts.settings.secrets));
  // A check that was never posted would stop no merge, so a run that was cancelled before posting it is retried.
  const { reason } = active.signal;
  const isUnreported = attempt.reporter?.failure && !active.hasWritten;
  return isUnreported && isRetryableCancellation(reason) ? afterCancellation(run, reason) : ended(run, conclusion);
};

/** Runs a claimed run to its end or its deadline. It never throws, and leaves the storing to its caller. */
export const execute = async (parts: ExecuteDependencies, active: ActiveRun): Promise<Settlement> => {
  const { run } = active;
  let cancelDeadline: (() => void) | undefined;
  try {
    const automation = await parts.loader.current(run.automation_key);
    if (!automation) return ended(run, { status: "skipped", reason: goneReason(parts.registry, run) });
    const overdue = (): void =>
      active.cancel("deadline", `the run passed its timeout of ${formatElapsed(automation.timeout)}`);
    cancelDeadline = startTimer(parts.clock, Math.min(automation.timeout, LONGEST_TIMEOUT_MS), overdue);
    return await attemptRun(parts, active, automation);
  } catch (thrown) {
    if (!(thrown instanceof JouetError))
      parts.log.error({ err: thrown, run: run.id }, "a run failed outside its routine");
    const error = toJouetError(thrown);
    if (error instanceof TransientError || error instanceof StoreFailure)
      return afterOutage(active, error.message, error);
    return ended(run, { status: "failed", reason: error.message, exitCode: error.exitCode });
  } finally {
    cancelDeadline?.();
  }
};
