import { EXIT } from "../base/errors.ts";
import type { Outcome } from "../base/host.ts";
import { redactText } from "../base/text/redact.ts";
import { oneLine, plural, shorten, stripControls } from "../base/text/words.ts";
import { CHECK_NAMES, type Finding } from "./finding.ts";

export interface DoctorReport extends Outcome {
  json: { checks: Finding[] };
}

const LONGEST_MESSAGE = 1000;
const STATUS_WIDTH = "warning  ".length;

/** Messages quote files and GitHub's answers, which may hold anything. */
const printable = (finding: Finding, secrets: string[]): Finding => {
  const clean = (text: string): string => shorten(redactText(oneLine(stripControls(text)), secrets), LONGEST_MESSAGE);
  const message = clean(finding.message);
  return finding.status === "ok" ? { ...finding, message } : { ...finding, message, fix: clean(finding.fix) };
};

const linesOf = (finding: Finding): string[] => [
  `${finding.status.padEnd(STATUS_WIDTH)}${finding.name}: ${finding.message}`,
  ...(finding.status === "ok" ? [] : [`${" ".repeat(STATUS_WIDTH)}fix: ${finding.fix}`]),
];

/** Such as `1 failure, 2 warnings`. */
export const totalsOf = (checks: Finding[]): string =>
  ["failure", "warning"]
    .map((wanted) => plural(checks.filter(({ status }) => status === wanted).length, wanted))
    .join(", ");

const exitCodeOf = (checks: Finding[]): number => {
  if (checks.some(({ name }) => name === "connection")) return EXIT.remote;
  return checks.some(({ status }) => status === "failure") ? EXIT.failed : EXIT.ok;
};

/** Puts the findings in order, each once: every read that meets the same outage reports it. */
export const reportOf = (findings: Finding[], secrets: string[]): DoctorReport => {
  const distinct = new Map(findings.map((finding) => [`${finding.name} ${finding.message}`, finding]));
  const checks = [...distinct.values()]
    .map((finding) => printable(finding, secrets))
    .sort((a, b) => CHECK_NAMES.indexOf(a.name) - CHECK_NAMES.indexOf(b.name));
  const text = [...checks.flatMap(linesOf), "", totalsOf(checks)].join("\n");
  return { exitCode: exitCodeOf(checks), json: { checks }, text };
};
