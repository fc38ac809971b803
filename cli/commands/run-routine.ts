import { JouetError } from "../../runtime/base/errors.ts";
import { STDERR, STDOUT, writeText } from "../../runtime/base/process/streams.ts";
import { commandLine } from "../../runtime/base/text/words.ts";
import { worstExitCode } from "../../runtime/github/event/worst.ts";
import { type Catalog, findFile, noSuchRoutine } from "../../runtime/routine/catalog.ts";
import { parseInvocation, routineHelp } from "../../runtime/routine/invocation.ts";
import { load } from "../../runtime/routine/routine.ts";
import { plannedText, type RunReport, runRoutine } from "../../runtime/routine/run-routine.ts";
import type { Params } from "../../runtime/usage/params.ts";
import { userCatalog } from "../host/catalog.ts";
import { cliHost, stateStoreOf } from "../host/host.ts";
import { DISPLAY_FLAG, hiddenFlags, textOutcome } from "../program/command.ts";
import { printJson, printOutcome } from "../program/process.ts";

export const RUN_FLAGS = {
  record: { type: "string", placeholder: "FILE", help: "Save the run's answers as a fixture" },
  event: { type: "string", placeholder: "FILE", help: "Run as if this webhook payload had started it" },
} as const satisfies Params;

const unknownRoutine = async (catalog: Catalog, name: string, words: string[]): Promise<JouetError> => {
  const { isJouetWord } = await import("./jouet.ts");
  if (!isJouetWord(name)) return noSuchRoutine(catalog, name);
  return new JouetError("not_found", `no routine \`${name}\``, {
    hint: `did you mean \`jouet ${commandLine([name, ...words])}\`?`,
  });
};

const showReport = (report: RunReport, json: boolean): number => {
  if (json) printJson(report.document);
  else {
    writeText(STDOUT, plannedText(report.planned));
    writeText(STDERR, report.error?.text ?? "");
  }
  for (const notice of report.notices) writeText(STDERR, `jouet: ${notice}\n`);
  return report.exitCode;
};

/** `joue NAME` and `jouet run NAME`. */
export const runNamed = async (name: string, words: string[]): Promise<number> => {
  const catalog = userCatalog();
  const file = await findFile(catalog, name);
  if (!file) throw await unknownRoutine(catalog, name, words);
  const routine = await load(file);

  const byHand = cliHost();
  const state = stateStoreOf(byHand, name);
  const invocation = parseInvocation(routine, words, byHand.env, hiddenFlags({ ...RUN_FLAGS, ...DISPLAY_FLAG }));
  if (invocation.wantsHelp) return printOutcome(textOutcome(await routineHelp(routine)), false);

  const { record, event } = invocation.door;
  const hosts = typeof event === "string" ? await (await import("./event.ts")).hostsForEvent(byHand, event) : [byHand];
  const showIt = (report: RunReport): number => showReport(report, invocation.json);
  if (typeof record === "string") {
    if (hosts.length > 1)
      throw new JouetError("usage", `a fixture holds one run, and ${event} is about ${hosts.length} PRs`);
    const { recordRun } = await import("./record.ts");
    return recordRun({ host: hosts[0] ?? byHand, catalog, state }, invocation, { path: record, words }, showIt);
  }
  const codes: number[] = [];
  for (const host of hosts) codes.push(showIt(await runRoutine({ host, catalog, state }, invocation)));
  return worstExitCode(codes);
};
