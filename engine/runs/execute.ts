import { EXIT, JouetError, toJouetError } from "../../runtime/base/errors.ts";
import { once } from "../../runtime/base/once.ts";
import { formatElapsed } from "../../runtime/base/text/duration.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import type { RunReport } from "../../runtime/routine/run.ts";
import type { Automation } from "../automation/automation.ts";
import { canChange } from "../automation/can-change.ts";
import { problemText } from "../automation/parse.ts";
import { withSessionWorkTree } from "../automation/session.ts";
import { triggersOf } from "../automation/triggers.ts";
import type { Core } from "../core.ts";
import { gatedFromRest } from "../gates/subject.ts";
import { factsOf, hasFilters, passesFilters, type RestPrOrIssue } from "../github/filters.ts";
import type { Repo } from "../github/repo.ts";
import type { WebhookPayload } from "../github/webhook-payload.ts";
import { PR_CHANGED } from "../github/webhook-payload.ts";
import { AWAITS_APPROVAL, awaitsApproval } from "../store/approval.ts";
import { refund } from "../store/controls.ts";
import { type Claimed, finish, giveBack, handOver, holds } from "../store/leases.ts";
import { BY_HAND, type Ending } from "../store/run-row.ts";
import { type Query, StoreFailure } from "../store/sql.ts";
import { untrustedAuthorReason } from "../triggers/intake/untrusted-authors.ts";
import { WorkerDied } from "../workers/thread.ts";
import { Attempt, type Checked } from "./attempt.ts";
import { type Concluded, conclude } from "./conclude.ts";
import { Cut, type Live } from "./live.ts";
import { redactReport } from "./redaction.ts";

/** What becomes of a run, ready to be stored. */
export interface Settlement {
  status: Ending | "given back";
  store(query: Query): Promise<void>;
}

const LAG_MS = 3000;
const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 600_000;
/** The longest that a timer can be set for. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

const ended = (run: Claimed, concluded: Concluded): Settlement => ({
  status: concluded.status,
  async store(query) {
    if (await finish(query, run, concluded)) await concluded.alongside?.(query);
  },
});

const again = (run: Claimed, why: string, delayMs = 0): Settlement => ({
  status: "given back",
  async store(query) {
    if (await holds(query, run)) await giveBack(query, run, why, delayMs);
  },
});

const isSetAside = (reason: unknown): reason is Cut => reason instanceof Cut && reason.why !== "deadline";

const afterCut = (run: Claimed, { why, message }: Cut): Settlement =>
  why === "shutdown" ? { status: "given back", store: (query) => handOver(query, run, message) } : again(run, message);

const afterOutage = (run: Claimed, why: string, error: unknown): Settlement => {
  const backoffMs = Math.min(FIRST_RETRY_MS * 2 ** (run.attempts - 1), LONGEST_RETRY_MS);
  return again(run, why, Math.max(backoffMs, ((error instanceof TransientError && error.retryAt) || 0) - Date.now()));
};

const goneReason = ({ registry }: Core, { automation }: Claimed): string => {
  const problem = registry.problems().find((found) => found.automation === automation);
  return problem ? `its definition has a mistake: ${problemText(problem)}` : "the automation is no longer defined";
};

type PrReader = () => Promise<RestPrOrIssue | undefined>;

/** A webhook can be late or out of order, so what it said of the PR is read again. */
const stillFits = async (run: Claimed, automation: Automation, readPr: PrReader): Promise<boolean> => {
  const { event } = run;
  if (!run.repo || !run.pr || event?.kind !== "github" || event.name === "push") return true;
  const names = event.name === PR_CHANGED ? [PR_CHANGED] : [event.name, `${event.name}.${event.action}`];
  const triggers = triggersOf(automation, "github").filter(({ github }) => names.includes(github));
  if (triggers.length === 0 || !triggers.every(hasFilters)) return true;
  const pr = await readPr();
  // Other events are about their moment, and only a label is a standing consent that can be taken back.
  return (
    pr !== undefined &&
    triggers.some((trigger) =>
      passesFilters(event.name === PR_CHANGED ? trigger : { labels: trigger.labels }, factsOf(pr)),
    )
  );
};

/** What the run's check is about: the event's PR or merge group, which is the one that the routine is shown. */
const checkedOf = async ({ event }: Claimed, repo: Repo, readPr: PrReader): Promise<Checked> => {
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

const attemptRun = async (core: Core, live: Live, automation: Automation): Promise<Settlement> => {
  const { run } = live;
  // Once, so that the routine that is found to only read is the one that runs.
  const load = once(() => core.loader.routineOf(automation));
  const isUnapproved = run.trigger_kind !== BY_HAND && (await awaitsApproval(core.sql.read, automation));
  if (isUnapproved && (await canChange(automation, load)))
    return ended(run, { status: "skipped", reason: AWAITS_APPROVAL, alongside: (query) => refund(query, run.key) });

  const repo = automation.home ?? (run.repo ? await core.directory.locate(run.repo) : undefined);
  const readPr: PrReader = once(async () =>
    repo && run.pr ? core.access.reader(repo).find(`/repos/${repo.name}/pulls/${run.pr}`) : undefined,
  );
  if (!(await stillFits(run, automation, readPr))) {
    // The API may only be behind the webhook, so its first no is not the last word.
    if (run.attempts === 1 && Date.now() - run.queued_at < LAG_MS)
      return again(run, "GitHub does not show what the event said yet", LAG_MS);
    return ended(run, { status: "skipped", reason: "the PR no longer passes the trigger's filters" });
  }

  const stranger = await untrustedAuthorReason(core, automation, { event: run.event, repo }, readPr);
  if (stranger)
    return ended(run, { status: "skipped", reason: stranger, alongside: (query) => refund(query, run.key) });

  const checked = repo && automation.report === "check" ? await checkedOf(run, repo, readPr) : {};
  const attempt = new Attempt(core, live, automation, repo, checked);
  const report = await load()
    .then((loaded) => attempt.run(withSessionWorkTree(loaded, run.event)))
    .catch((error) => failedReport(toJouetError(error)));
  const { error } = report;
  if (isSetAside(error)) return afterCut(run, error);
  if (error instanceof WorkerDied) return again(run, error.message);
  if (error instanceof StoreFailure) throw error;
  const isPassing = error instanceof TransientError || (report.exitCode === EXIT.remote && attempt.metOutage);
  if (isPassing && !attempt.guard.hasWritten)
    return afterOutage(run, error?.message ?? "GitHub was not answering", error);
  const concluded = await conclude(core, run, attempt, redactReport(report, core.settings.secrets));
  // A check that was never posted would stop no merge.
  const { reason } = live.signal;
  const isUnreported = attempt.reporter?.failure && !attempt.guard.hasWritten;
  return isUnreported && isSetAside(reason) ? afterCut(run, reason) : ended(run, concluded);
};

/** Runs a claimed run to its end or its deadline. It never throws, and leaves the storing to its caller. */
export const execute = async (core: Core, live: Live): Promise<Settlement> => {
  const { run } = live;
  let deadline: NodeJS.Timeout | undefined;
  try {
    const automation = await core.loader.current(run.key);
    if (!automation) return ended(run, { status: "skipped", reason: goneReason(core, run) });
    const overdue = (): void =>
      live.cut("deadline", `the run passed its timeout of ${formatElapsed(automation.timeout)}`);
    deadline = setTimeout(overdue, Math.min(automation.timeout, LONGEST_TIMEOUT_MS));
    return await attemptRun(core, live, automation);
  } catch (thrown) {
    if (!(thrown instanceof JouetError))
      core.log.error({ err: thrown, run: run.id }, "a run failed outside its routine");
    const error = toJouetError(thrown);
    if (error instanceof TransientError || error instanceof StoreFailure) return afterOutage(run, error.message, error);
    return ended(run, { status: "failed", reason: error.message, exitCode: error.exitCode });
  } finally {
    clearTimeout(deadline);
  }
};
