import { error, notice, setOutput, summary, warning } from "@actions/core";
import { EXIT, exitName } from "../runtime/errors.ts";
import { worstExitCode } from "../runtime/event/worst.ts";
import { prRef } from "../runtime/github/target.ts";
import { runBlocks, verdictOf } from "../runtime/report/blocks.ts";
import { asMarkdown, html } from "../runtime/report/markup.ts";
import { plannedText } from "../runtime/routine/run.ts";
import { shorten, stripControls } from "../runtime/text/words.ts";
import type { Run } from "./run.ts";

/** A job's outputs may hold 1 MB in all, counted in UTF-16. */
const MOST_OUTPUT_CHARACTERS = 200_000;
const MOST_SUMMARY_BYTES = 1_000_000;
/** The runner shows ten of each level for a step. */
const MOST_ANNOTATIONS = 10;

const SILENT_MERGE =
  "This merge was made with GITHUB_TOKEN, so it starts no workflow on the base branch. Give the step an App's token to have them run.";

const annotationText = (text: string): string => shorten(stripControls(text), 4000);

const annotate = (runs: Run[]): void => {
  const findings = runs.flatMap(({ observer, report }) => [
    ...[...observer.judged.values()].flatMap((judged) => {
      const { kind, reason, command } = verdictOf(observer, judged);
      return kind === "act" ? { message: `${reason}\nnext: ${command}`, title: prRef(judged.pr) } : [];
    }),
    ...[...observer.threads.values()].flat().map(({ path, line, author, says, url }) => ({
      message: `${says}\n${url}`,
      title: `Unresolved thread from ${author}`,
      file: path && stripControls(path),
      startLine: line,
    })),
    ...report.notices.map((message) => ({ message, title: "jouet" })),
  ]);
  for (const { message, ...place } of findings.slice(0, MOST_ANNOTATIONS)) warning(annotationText(message), place);
  if (runs.some(({ mergedSilently }) => mergedSilently)) notice(SILENT_MERGE);
};

const textOf = ({ report }: Run): string => report.printed + plannedText(report.planned) + (report.error?.text ?? "");

/** With several runs, all but `text` describe the one with the worst exit code. */
const setOutputs = (runs: Run[], worst: Run): void => {
  const json = JSON.stringify(worst.report.document);
  const tooLarge = {
    error: {
      code: "failed",
      message: `the document is larger than an output can be, ${MOST_OUTPUT_CHARACTERS} characters`,
    },
  };
  const merges = runs.flatMap(({ observer }) =>
    [...observer.landed.values()].filter(({ result }) => result === "merged"),
  );
  setOutput("exit-code", worst.report.exitCode);
  setOutput("status", exitName(worst.report.exitCode));
  setOutput("json", json.length > MOST_OUTPUT_CHARACTERS ? tooLarge : json);
  setOutput("text", stripControls(runs.map(textOf).join("")).trimEnd().slice(0, MOST_OUTPUT_CHARACTERS));
  setOutput("pr", worst.pr ?? "");
  setOutput("merge-commit", merges.at(-1)?.merge_commit ?? "");
};

const iconOf = (exitCode: number): string => ({ [EXIT.ok]: "✅", [EXIT.waiting]: "⏳" })[exitCode] ?? "❌";

const writeSummary = async (routine: string, runs: Run[]): Promise<void> => {
  const blocks = runs.flatMap(({ pr, report, observer, mergedSilently }) => [
    html`<h2>${iconOf(report.exitCode)} ${routine}${pr ? ` on #${pr}` : ""}: ${exitName(report.exitCode).replace("_", " ")}</h2>`,
    mergedSilently ? html`<p>ℹ️ ${SILENT_MERGE}</p>` : ("" as const),
    ...runBlocks(report, observer),
  ]);
  if (process.env.GITHUB_STEP_SUMMARY) await summary.addRaw(asMarkdown(blocks, MOST_SUMMARY_BYTES)).write();
};

const failureText = (routine: string, { report, observer }: Run): string => {
  const [task] = observer.failedTasks;
  const why =
    report.error?.text ??
    (task ? `${task.command.join(" ")} failed:\n${task.tail.slice(-10).join("\n")}` : report.printed.slice(-1000));
  return annotationText(`${routine} exited ${report.exitCode} (${exitName(report.exitCode)})\n${why}`.trimEnd());
};

/** Hands the runs to the runner, and says whether the step passes. */
export const publish = async (routine: string, runs: Run[], okExitCodes: number[]): Promise<boolean> => {
  // A task's own code may happen to be 20, and failed tests are never "waiting".
  const fails = ({ report, observer }: Run): boolean =>
    !okExitCodes.includes(report.exitCode) ||
    (report.exitCode === EXIT.waiting && observer.failedTasks.some(({ exit_code }) => exit_code === EXIT.waiting));
  const failed = runs.filter(fails);
  const candidates = failed.length > 0 ? failed : runs;
  const worstCode = worstExitCode(candidates.map(({ report }) => report.exitCode));
  setOutputs(runs, candidates.find(({ report }) => report.exitCode === worstCode) as Run);
  annotate(runs);
  for (const run of failed) error(failureText(routine, run));
  await writeSummary(routine, runs);
  return failed.length === 0;
};
