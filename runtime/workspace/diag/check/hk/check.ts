import { fileURLToPath } from "node:url";
import { messageOf } from "../../../../base/errors.ts";
import { workTreeOf } from "../../../../base/host.ts";
import type { FileContents } from "../../model/contents.ts";
import {
  type CheckerReport,
  type DiagStep,
  excerptOf,
  type Finding,
  hasFailed,
  pathMapper,
  severityOf,
} from "../../model/findings.ts";
import { type DiagHost, TIME_LIMIT_MS } from "../../model/programs.ts";
import { filesLeftOut } from "./coverage.ts";
import type { HkResult, HkStep } from "./result.ts";
import { hkArguments, ownFailure, runHk, wasCancelled } from "./run-hk.ts";
import { reportWrites } from "./writes.ts";

/** SARIF gives URIs. */
const plainPath = (path: string): string => {
  try {
    return path.startsWith("file:") ? fileURLToPath(path) : path;
  } catch {
    return path;
  }
};

const findingsOf = ({ name, diagnostics }: HkStep, mapPath: (path: string) => string): Finding[] =>
  (diagnostics ?? []).map(({ path, range, severity, rule, message, step }) => ({
    file: mapPath(plainPath(path ?? "")),
    line: range?.start.line,
    col: range?.start.column ?? undefined,
    severity: severityOf(severity),
    rule: rule ?? undefined,
    message: message.trimEnd(),
    source_step: step ?? name,
  }));

const stepOf = (step: HkStep, logPath: string | undefined): DiagStep => {
  const findings = step.diagnostics?.length ?? 0;
  const parse_warnings = step.parse_warnings?.length ? step.parse_warnings : undefined;
  const isUnexplained = findings === 0 && (step.status === "failed" || parse_warnings);
  return {
    name: step.name,
    status: step.status,
    findings,
    excerpt: isUnexplained ? excerptOf(step.output ?? "", logPath) : undefined,
    skip_reason: step.skip_reason ?? undefined,
    parse_warnings,
    failure_allowed: step.failure_allowed || undefined,
    writes: (step.status !== "skipped" && step.effects?.some(({ effect }) => effect === "write")) || undefined,
  };
};

const faultOf = (result: HkResult, steps: DiagStep[]): CheckerReport["fault"] => {
  const failure = ownFailure(result);
  if (wasCancelled(result)) return { status: "unavailable", reason: "hk was cancelled before every step had run" };
  if (failure) return { status: "refused", reason: failure };
  const unread = steps.find((step) => step.parse_warnings && step.findings === 0 && !hasFailed(step));
  return (
    unread && {
      status: "unavailable",
      reason: `hk could not parse the output of ${unread.name}: ${unread.parse_warnings?.[0]}`,
    }
  );
};

/** Which of the files no step that ran was given. */
const coverageOf = async (
  host: DiagHost,
  result: HkResult,
  files: string[],
): Promise<Pick<CheckerReport, "unchecked" | "reason" | "fault">> => {
  const ran = result.steps.filter(({ status }) => status === "passed" || status === "failed");
  if (ran.length === 0) {
    const whyNot = result.reason ?? result.steps[0]?.skip_reason;
    return { unchecked: files, reason: `hk ran no step${whyNot ? `: ${whyNot}` : ""}` };
  }
  if (files.length === 1) return { unchecked: [] };
  try {
    const unchecked = await filesLeftOut(host, new Set(ran.map(({ name }) => name)), files);
    return { unchecked: unchecked.sort(), reason: unchecked.length > 0 ? "no step of hk's takes them" : undefined };
  } catch (error) {
    host.signal.throwIfAborted();
    const reason = `hk did not say which files its steps take: ${messageOf(error)}`;
    return { unchecked: [], fault: { status: "unavailable", reason } };
  }
};

export const checkWithHk = async (host: DiagHost, contents: FileContents): Promise<CheckerReport> => {
  const files = [...contents.keys()];
  const run = await runHk(host, hkArguments("check"), files, TIME_LIMIT_MS);
  const common = { source: "hk", log_path: run.logPath };
  if (run.kind !== "ran") {
    const status = run.kind === "not_started" ? "unavailable" : "refused";
    return { ...common, findings: [], steps: [], unchecked: files, fault: { status, reason: run.reason } };
  }
  const { result, logPath } = run;
  const { root } = workTreeOf(host);
  const mapPath = pathMapper(root, root);
  const steps = result.steps.map((step) => stepOf(step, logPath));
  const written = reportWrites(host, steps, contents);
  const coverage = await coverageOf(host, result, files);
  return {
    ...common,
    ...coverage,
    findings: result.steps.flatMap((step) => findingsOf(step, mapPath)),
    steps,
    fault: written ? { status: "refused", reason: written } : (faultOf(result, steps) ?? coverage.fault),
  };
};
