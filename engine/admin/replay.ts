import { systemClock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { redactedJson, secretsIn } from "../../runtime/base/text/redact.ts";
import { findRoutine } from "../../runtime/routine/catalog.ts";
import { parseFixture } from "../../runtime/routine/examples/fixture.ts";
import { replay } from "../../runtime/routine/examples/replay.ts";
import { replaySetup } from "../../runtime/routine/examples/replay-setup.ts";
import { load, type Routine } from "../../runtime/routine/routine.ts";
import type { RunReport } from "../../runtime/routine/run-routine.ts";
import type { RunSetup } from "../../runtime/routine/setup.ts";
import { builtinSource } from "../../runtime/routine/sources/builtin.ts";
import type { Loaded } from "../automation/loader.ts";
import { localRoutine } from "../automation/local-routine.ts";
import { outputOf } from "../runs/conclude.ts";
import { findRun, viewOf } from "../store/history.ts";
import type { Recording } from "../store/run-parts.ts";
import { getPart } from "../store/run-parts.ts";
import type { RunRow } from "../store/run-row.ts";
import type { Desk } from "./desk.ts";

/** A run made again, with what it takes to make an example of it. */
export interface ReplayedRun {
  outcome: Outcome & { json: object };
  setup: RunSetup;
  routine: Routine;
  words: string[];
  report: RunReport;
  /** The text of its fixture. */
  fixture: string;
}

const recordingOf = async ({ sql }: Desk, id: string): Promise<{ run: RunRow; recording: Recording }> => {
  const run = await findRun(sql.read, id);
  if (!run) throw new JouetError("not_found", `no run \`${id}\``, { hint: "`jouet automation runs` shows their IDs" });
  const recording = await getPart(sql.read, run, "recording");
  if (recording?.answers) return { run, recording };
  const why = recording ? "its answers came to more than 1 MiB" : `it is ${run.status}, and no routine ran to its end`;
  throw new JouetError("precondition", `run ${id} has no recording: ${why}`);
};

/** The operator's routine as it is now, so that a fix can be tried. A repository's as it was. */
const routineOf = async (desk: Desk, run: RunRow, recording: Recording): Promise<Omit<Loaded, "workTree">> => {
  if (!run.automation_key.includes("/")) return localRoutine(desk.registry, recording);
  const { routine: name, source } = recording;
  const catalog = [builtinSource];
  const own = source && (await load({ name, read: () => source, readBeside: () => undefined }));
  return { routine: own || (await findRoutine(catalog, name)), catalog };
};

/** `jouet automation replay`: runs a past run again on the answers it got. Nothing real is asked or changed. */
export const replayRun = async (desk: Desk, id: string, signal: AbortSignal): Promise<ReplayedRun> => {
  const { run, recording } = await recordingOf(desk, id);
  const { words, answers } = recording;
  const fired = (await getPart(desk.sql.read, run, "fire"))?.event;
  const event = fired && { ...fired, count: run.run_number };
  const fixture = `${redactedJson({ event, ...answers }, secretsIn(desk.registry.env))}\n`;
  const { routine, catalog } = await routineOf(desk, run, recording);
  const parsed = parseFixture(fixture, "the recording");
  const { setup } = replaySetup(parsed, { clock: systemClock, signal, workTree: undefined }, catalog);
  const { report } = await replay(setup, routine, parsed, words);

  const then = await viewOf(desk.sql.read, run);
  const { exitCode, document } = report;
  const output = outputOf(report);
  const same = exitCode === then.exit_code && output === then.output;
  const difference = exitCode === then.exit_code ? "printed something else" : `exited ${then.exit_code}`;
  const outcome = {
    exitCode,
    json: { id, automation: run.automation, exit_code: exitCode, output, json: document, same },
    text: `${output}${same ? "" : `jouet: the run itself ${difference}`}`.trimEnd(),
  };
  return { outcome, setup, routine, words, report, fixture };
};
