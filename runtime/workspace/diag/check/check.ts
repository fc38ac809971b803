import { workTreeOf } from "../../../base/host.ts";
import { type FileContents, readContents, sha256 } from "../model/contents.ts";
import type { AnchoredFinding, CheckOptions, CheckResult } from "../model/findings.ts";
import { type CheckerReport, type Finding, hasFailed, nameList, sortFindings } from "../model/findings.ts";
import { isProseOrData } from "../model/kinds.ts";
import type { DiagHost } from "../model/programs.ts";
import { hasHkConfig } from "./hk/config.ts";

/** `findings` are sorted, so each file is split into lines once. */
const anchor = (findings: Finding[], contents: FileContents): AnchoredFinding[] => {
  let open = { file: "", lines: [] as string[], digests: [] as string[] };
  return findings.map((finding) => {
    const { file, line = 0 } = finding;
    if (file !== open.file)
      open = { file, lines: contents.get(file)?.bytes?.toString().split("\n") ?? [], digests: [] };
    const text = open.lines[line - 1];
    if (text !== undefined) open.digests[line] ??= sha256(text.trim()).slice(0, 12);
    return { ...finding, anchor: open.digests[line] };
  });
};

const judge = (
  report: CheckerReport,
  contents: FileContents,
  named: boolean,
): Pick<CheckResult, "status" | "reason"> => {
  if (report.fault) return report.fault;
  const needed = report.unchecked.filter((file) => {
    const content = contents.get(file);
    return named || !(report.ignored?.has(file) || (content && isProseOrData(file, content)));
  });
  const why = report.reason ? ` (${report.reason})` : "";
  if (needed.length > 0) return { status: "unavailable", reason: `nothing checked ${nameList(needed)}${why}` };
  if (report.findings.length > 0 || report.steps.some(hasFailed)) return { status: "findings" };
  if (contents.size === 0) return { status: "clean", reason: "no files to check" };
  if (report.unchecked.length < contents.size) return { status: "clean" };
  return { status: "skipped", reason: `no file needs a checker${why}` };
};

const runCheckers = async (host: DiagHost, contents: FileContents): Promise<CheckerReport> => {
  if (contents.size === 0) return { source: "none", findings: [], steps: [], unchecked: [] };
  if (hasHkConfig(host)) return (await import("./hk/check.ts")).checkWithHk(host, contents);
  return (await import("./fallback/check.ts")).checkWithFallbacks(host, contents);
};

/** Checks those of `files` that exist; their paths are from the work tree's root. A checker's failure is an answer. */
export const checkFiles = async (
  host: DiagHost,
  given: string[],
  { named = false }: CheckOptions = {},
): Promise<CheckResult> => {
  const startedAt = host.clock.now();
  const contents = readContents(workTreeOf(host).root, given);
  const files = [...contents.keys()];
  const report = await runCheckers(host, contents);
  const { source, unchecked, steps, log_path } = report;
  return {
    ...judge(report, contents, named),
    source,
    files,
    unchecked,
    findings: anchor(sortFindings(report.findings, files), contents),
    steps,
    log_path,
    duration_ms: Math.round(host.clock.now() - startedAt),
    hashes: new Map([...contents].map(([file, { hash }]) => [file, hash])),
  };
};
