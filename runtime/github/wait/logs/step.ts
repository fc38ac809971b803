import { stripControls } from "../../../base/text/words.ts";
import * as is from "../../api/shape.ts";

/** A step of an Actions job, as the REST API gives it. */
export const Step = is.object({
  name: is.string,
  conclusion: is.nullable(is.string),
  started_at: is.nullish(is.time),
  completed_at: is.nullish(is.time),
});
export type Step = is.Infer<typeof Step>;

interface LogLine {
  /** Its time to the second, which is all that the API gives for a step. Such texts sort as times do. */
  second: string;
  text: string;
}

const TIMESTAMP = /^\uFEFF?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?Z ?/;
const GROUP = "##[group]";
const END_GROUP = "##[endgroup]";

const opensStep = ({ text }: LogLine): boolean => text.startsWith(`${GROUP}Run `);
const opensCleanup = ({ text }: LogLine): boolean => /^(Post job cleanup\.|Cleaning up orphan processes)/.test(text);
const isError = ({ text }: LogLine): boolean => text.startsWith("##[error]");

const secondOf = (time: string | null | undefined): string | undefined => new Date(time ?? "").toJSON()?.slice(0, 19);

/** The lines written from the second `from` to the second `to`. One with no timestamp continues the line before. */
const linesBetween = (log: string, from = "", to = "~"): LogLine[] => {
  const lines: LogLine[] = [];
  let second = "";
  for (const line of log.split(/\r?\n/)) {
    const stamp = TIMESTAMP.exec(line);
    second = stamp?.[1] ?? second;
    if (second >= from && second <= to) lines.push({ second, text: line.slice(stamp?.[0].length) });
  }
  return lines;
};

const indexFrom = (lines: LogLine[], from: number, test: (line: LogLine) => boolean): number =>
  lines.findIndex((line, index) => index >= from && test(line));

/** A step shares its first and last second with its neighbours, whose lines only the runner's markers tell apart. */
const withoutNeighbours = (lines: LogLine[], name: string, first: string, last: string): LogLine[] => {
  const named = lines.findIndex((line) => line.second === first && line.text === GROUP + name);
  const failure = indexFrom(lines, named, (line) => line.second === last && isError(line));
  const before = failure < 0 ? lines : lines.slice(0, failure);
  const start = named >= 0 ? named : before.findLastIndex((line) => line.second === first && opensStep(line));
  const end = indexFrom(
    lines,
    Math.max(start, failure) + 1,
    (line) => line.second === last && (opensCleanup(line) || (failure >= 0 && opensStep(line))),
  );
  return lines.slice(Math.max(0, start), end < 0 ? undefined : end);
};

/** With no step to go by, what follows the last error is the job tidying up. */
const upToLastError = (lines: LogLine[]): LogLine[] => {
  const failure = lines.findLastIndex(isError);
  const end = indexFrom(lines, failure + 1, (line) => opensCleanup(line) || (failure >= 0 && opensStep(line)));
  return end < 0 ? lines : lines.slice(0, end);
};

/** The opening group repeats the step's script and its environment. */
const withoutOpeningBody = (lines: string[]): string[] => {
  const end = lines[0]?.startsWith(`${GROUP}Run `) ? lines.indexOf(END_GROUP) : -1;
  return end < 0 ? lines : lines.toSpliced(1, end);
};

/** A line as a terminal would leave it: a progress bar redraws itself after a carriage return. */
const asShown = (line: string): string => {
  const text = line.trimEnd();
  const shown = stripControls(text.slice(text.lastIndexOf("\r") + 1));
  return shown.startsWith(GROUP) ? shown.slice(GROUP.length) : shown;
};

/** What `step` printed, as plain lines; what the whole job did, if the step cannot be found in the log. */
export const stepLines = (log: string, step: Step | undefined): string[] => {
  const [first, last] = [secondOf(step?.started_at), secondOf(step?.completed_at)];
  const own = step && first && last ? withoutNeighbours(linesBetween(log, first, last), step.name, first, last) : [];
  const texts = (own.length > 0 ? own : upToLastError(linesBetween(log))).map(({ text }) => text);
  const lines = withoutOpeningBody(texts)
    .filter((line) => line !== END_GROUP)
    .map(asShown);
  return lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);
};
