import { isCatchable } from "../../primitives/perform.ts";
import type { Routine } from "../routine.ts";
import type { RunReport } from "../run-routine.ts";
import type { RunSetup } from "../setup.ts";
import { outputOf } from "./expectations.ts";
import { parseFixture } from "./fixture.ts";
import { replay } from "./replay.ts";

const SHOWN_LINES = 3;

export interface RecordedRun {
  routine: Routine;
  words: string[];
  report: RunReport;
  /** The fixture's text, and its path from the routine's folder. */
  fixture: { text: string; path: string };
}

const luauString = (text: string): string =>
  `"${text.replace(/["\\]/g, "\\$&").replace(/[\p{Cc}\p{Cf}]/gu, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`)}"`;

const luauList = (texts: string[]): string => `{ ${texts.map(luauString).join(", ")} }`;

const inBoth = (live: string[], replayed: string[]): string[] => {
  const replayedLines = new Set(replayed);
  return live.filter((line) => line.trim() !== "" && replayedLines.has(line));
};

/** Only what the replay gives too is expected, which also leaves out every line that held a credential. */
const exampleText = ({ words, fixture, report }: RecordedRun, replayed: RunReport | undefined): string => {
  const shared = (linesOf: (run: RunReport) => string[]): string[] =>
    replayed ? inBoth(linesOf(report), linesOf(replayed)) : [];
  const output = shared((run) => outputOf(run).split("\n")).slice(0, SHOWN_LINES);
  const planned = shared((run) => run.planned.map(({ entry }) => entry));
  const fields = [
    'name = "say what this run shows"',
    words.length > 0 && `args = ${luauList(words)}`,
    `fixture = ${luauString(fixture.path)}`,
    `exit = ${report.exitCode}`,
    output.length > 0 && `output = ${luauList(output)}`,
    planned.length > 0 && `planned = ${luauList(planned)}`,
  ];
  return ["{", ...fields.filter(Boolean).map((field) => `\t${field},`), "},"].join("\n");
};

/** The entry of `examples` for a recorded run. It is tried first, and `problem` says why it will not pass as it is. */
export const exampleFor = async (
  setup: RunSetup,
  recording: RecordedRun,
): Promise<{ text: string; problem: string | undefined }> => {
  const { routine, words, fixture, report } = recording;
  try {
    const { report: replayed } = await replay(setup, routine, parseFixture(fixture.text, fixture.path), words);
    const differs = replayed.exitCode !== report.exitCode;
    return { text: exampleText(recording, replayed), problem: differs ? `it exits ${replayed.exitCode}` : undefined };
  } catch (error) {
    if (!isCatchable(error)) throw error;
    return { text: exampleText(recording, undefined), problem: error.message };
  }
};
