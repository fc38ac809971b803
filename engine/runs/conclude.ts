import { EXIT } from "../../runtime/base/errors.ts";
import { redactText } from "../../runtime/base/text/redact.ts";
import { plural } from "../../runtime/base/text/words.ts";
import { plannedText, type RunReport } from "../../runtime/routine/run.ts";
import type { Core } from "../core.ts";
import { controls } from "../store/controls.ts";
import type { Result } from "../store/history.ts";
import type { Claimed, Finish } from "../store/leases.ts";
import { enqueueAll } from "../store/queue.ts";
import type { Ending } from "../store/run-row.ts";
import type { Query } from "../store/sql.ts";
import { savedStates } from "../store/state.ts";
import type { Attempt } from "./attempt.ts";
import { afterMerges, laterLook } from "./follow-ups.ts";
import { notify } from "./notify.ts";
import { noteWatched } from "./watched.ts";

/** A run's end, and what goes into the store in the same transaction. */
export interface Concluded extends Finish {
  alongside?(query: Query): Promise<void>;
}

/** Of the output, and again of the JSON document. */
const MOST_KEPT_CHARACTERS = 256 * 1024;

const STATUSES: Record<number, Ending> = { [EXIT.ok]: "ok", [EXIT.act]: "act", [EXIT.waiting]: "waiting" };

const statusOf = ({ exitCode }: RunReport, output: string, { automation, observer }: Attempt): Ending => {
  // A task's own exit code may happen to be one of ours.
  const status = observer.failedTasks.some(({ exit_code }) => exit_code === exitCode)
    ? "failed"
    : (STATUSES[exitCode] ?? "failed");
  return automation.quiet && status !== "failed" && ["", "[~]"].includes(output.trim()) ? "silent" : status;
};

export const outputOf = ({ printed, planned, error, notices }: RunReport): string => {
  const kept =
    printed.length > MOST_KEPT_CHARACTERS
      ? `${printed.slice(0, MOST_KEPT_CHARACTERS)}\n(the rest was not kept)\n`
      : printed;
  const rest = plannedText(planned) + (error?.text ?? "") + notices.map((notice) => `jouet: ${notice}\n`).join("");
  return redactText(kept + rest.slice(0, MOST_KEPT_CHARACTERS), []);
};

const resultText = (output: string, document: unknown): string => {
  const isKept = JSON.stringify(document).length <= MOST_KEPT_CHARACTERS;
  return JSON.stringify({ output, json: isKept ? document : undefined } satisfies Result);
};

/** Reports a run that came to its own end, and works out what follows from it. */
export const conclude = async (core: Core, run: Claimed, attempt: Attempt, report: RunReport): Promise<Concluded> => {
  const { automation, observer, reporter, newState, wantsToStop } = attempt;
  const output = outputOf(report);
  const status = statusOf(report, output, attempt);
  const wasSkipped =
    observer.landed.size > 0 && [...observer.landed.values()].every(({ result }) => result === "skipped");
  await reporter?.publish(report, status === "silent" || wasSkipped);
  await noteWatched(core, run, observer);
  const unnotified = status === "silent" ? undefined : await notify(core, automation, run, status, output);
  const fires = [...laterLook(run, attempt), ...(await afterMerges(core, attempt))];

  const late = run.missed ? `late; ${plural(run.missed, "other slot")} missed` : run.missed === 0 && "late";
  const reason = [report.error?.message, late, reporter?.failure, unnotified].filter(Boolean).join("; ");
  const { steps } = attempt.timeline;
  return {
    status,
    reason: reason ? redactText(reason, []) : undefined,
    exitCode: report.exitCode,
    parts: {
      result: resultText(output, report.document),
      recording: attempt.recording?.(),
      timeline: steps.length > 0 ? JSON.stringify(steps) : undefined,
    },
    async alongside(query) {
      await attempt.storeGateResult(query, report);
      if (newState) await savedStates.set(query, newState.key, newState.value);
      if (wantsToStop && !report.error)
        await controls.set(query, run.key, {
          ...(await controls.get(query, run.key)),
          stopped: "a run called joue.stop()",
        });
      await enqueueAll(query, fires);
    },
  };
};
