import { JouetError } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { gapIn } from "../../runtime/routine/log/entries.ts";
import { AGENT_RUN, assertOutsideAgent } from "../../runtime/workspace/agent/recursion.ts";
import { STALE_MERGE } from "../runs/write-recovery.ts";
import { findRun, isOver, type RunView } from "../store/history.ts";
import { hasLaterRun, reopen, requestCancel } from "../store/run-controls.ts";
import { readResumable } from "../store/run-log.ts";
import type { RunRow } from "../store/run-row.ts";
import type { Query } from "../store/sql.ts";
import type { AutomationAdmin } from "./admin.ts";
import { withCommandRunner } from "./command-runner.ts";
import { gistOf } from "./history.ts";

export const requireRun = async (query: Query, id: string): Promise<RunRow> => {
  const run = await findRun(query, id.trim().toLowerCase());
  if (run) return run;
  throw new JouetError("not_found", `no run \`${id}\``, { hint: "`jouet automation runs` shows their IDs" });
};

const outcomeOf = (run: RunView, exitCode: number): Outcome => ({
  exitCode,
  json: run,
  text: `run ${run.id} ${isOver(run) ? `ended as ${run.status}` : "goes on"}${gistOf(run) && `: ${gistOf(run)}`}`,
});

/** Asks for a run to be ended wherever it is, and gives its ID. */
export const cancelRun = async (query: Query, id: string): Promise<string> => {
  const run = await requireRun(query, id);
  if (isOver(run) && run.status !== "interrupted")
    throw new JouetError("precondition", `run ${run.id} has already ended as ${run.status}`);
  await requestCancel(query, run);
  return run.id;
};

/** Queues an interrupted run to go on from its log, and gives its ID. With `skip`, the doubtful write is taken as done. */
export const retryRun = async (
  { registry }: AutomationAdmin,
  query: Query,
  id: string,
  skip: boolean,
): Promise<string> => {
  const run = await requireRun(query, id);
  const hint = `\`jouet automation run ${run.automation}\` starts a new run`;
  const refusal = (why: string): JouetError => new JouetError("precondition", `run ${run.id} ${why}`, { hint });
  if (run.status !== "interrupted") throw refusal(`is ${run.status}, and only an interrupted run can be retried`);
  const { entries, checkpoint } = await readResumable(query, run);
  const gap = gapIn(entries, "results");
  if (gap) throw refusal(`cannot be resumed, since ${gap.why}`);
  // It would post what it read long ago over a newer result.
  if (registry.byKey(run.automation_key)?.report === "check" && run.pr && (await hasLaterRun(query, run)))
    throw refusal("reports in a check, which a later run has taken over");
  // Only an operator who has been told that a merge is stale can be asking for that.
  const isStaleMerge = run.reason?.startsWith(STALE_MERGE);
  if (isStaleMerge && skip) throw refusal("sent no merge, so there is none to skip");
  const retry = skip ? "skip" : isStaleMerge ? "merge" : "send";
  await reopen(query, run, checkpoint && { ...checkpoint, retry });
  return run.id;
};

/** `jouet automation cancel`. It returns once the run has ended. */
export const cancelCommand = (admin: AutomationAdmin, id: string, interrupt: AbortSignal): Promise<Outcome> =>
  withCommandRunner(admin, interrupt, async ({ waitFor }) =>
    outcomeOf(await waitFor(await admin.sql.write((query) => cancelRun(query, id))), 0),
  );

/** `jouet automation retry`. It returns once the run has ended, or a service has parked it. */
export const retryCommand = (
  admin: AutomationAdmin,
  id: string,
  skip: boolean,
  interrupt: AbortSignal,
): Promise<Outcome> => {
  // An agent must not decide that its own write, or its own prompt, may be made again.
  if (admin.registry.env[AGENT_RUN]) assertOutsideAgent(admin.registry.env, "retry a run");
  return withCommandRunner(admin, interrupt, async ({ waitFor }) => {
    const reopened = await admin.sql.write((query) => retryRun(admin, query, id, skip));
    const run = await waitFor(reopened, { untilParked: true });
    return outcomeOf(run, run.exit_code ?? Number(isOver(run)));
  });
};
