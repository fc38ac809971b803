import { redactText } from "../../text/redact.ts";
import type { RunReport } from "../run.ts";

const SHOWN_LINES = 3;

const luauString = (text: string): string =>
  `"${text.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`)}"`;

const luauList = (texts: string[]): string => (texts.length > 0 ? `{ ${texts.map(luauString).join(", ")} }` : "{}");

/** The entry of `examples` that replays a recorded run. */
export const exampleText = (words: string[], fixture: string, report: RunReport): string => {
  const output = (report.printed + (report.error?.text ?? "")).split("\n").filter((line) => line.trim() !== "");
  const isStable = (line: string): boolean => redactText(line, []) === line;
  const fields = [
    'name = "say what this run shows"',
    words.length > 0 && `args = ${luauList(words)}`,
    `fixture = ${luauString(fixture)}`,
    `exit = ${report.exitCode}`,
    output.length > 0 && `output = ${luauList(output.filter(isStable).slice(0, SHOWN_LINES))}`,
    report.planned.length > 0 && `planned = ${luauList(report.planned.map(({ entry }) => entry))}`,
  ];
  return ["{", ...fields.filter(Boolean).map((field) => `\t${field},`), "},"].join("\n");
};
