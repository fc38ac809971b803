import type { Finding } from "../model/findings.ts";
import { type AnchoredFinding, type CheckResult, withoutAnchor } from "../model/findings.ts";
import { type Comparison, compareChecks } from "./compare.ts";
import type { EarlierCheck } from "./history.ts";

/** For each file that has one, the check that knew it as it was. An unchanged file's is the present check. */
export type Baselines = Map<string, EarlierCheck>;

export interface BaselineComparison extends Comparison {
  no_baseline: string[];
  /** The findings that there was nothing to compare with. */
  unknown: Finding[];
}

const stepsRunBy = ({ steps }: EarlierCheck): string[] =>
  steps.flatMap(({ name, status }) => (status === "skipped" ? [] : name));

/**
 * A finding in a file that was asked about is compared with that file's own baseline. One elsewhere, as in the caller
 * of a changed function, is compared with an earlier check that ran its step.
 */
export const compareWithBaselines = (baselines: Baselines, now: CheckResult): BaselineComparison => {
  const [asked, unchecked] = [new Set(now.files), new Set(now.unchecked)];
  const sources = [...new Set(baselines.values())];
  const earlier = sources.filter((source) => source !== now);
  // The present check serves as the baseline for other files and for failed steps only if nothing has changed.
  const witnesses = earlier.length > 0 ? earlier : sources;
  const byStep = new Map(witnesses.flatMap((source) => stepsRunBy(source).map((name) => [name, source] as const)));
  const sourceOf = ({ file, source_step }: AnchoredFinding): EarlierCheck | undefined =>
    asked.has(file) ? baselines.get(file) : byStep.get(source_step);
  const no_baseline = now.files.filter((file) => !baselines.has(file) && !unchecked.has(file));
  const before = {
    status: "findings" as const,
    findings: sources.flatMap((source) => source.findings.filter((finding) => sourceOf(finding) === source)),
    // A step may be failing because of a file that has no baseline, so its failure is not called new.
    steps: no_baseline.length > 0 ? now.steps : witnesses.flatMap(({ steps }) => steps),
  };
  const comparison = compareChecks(before, { ...now, findings: now.findings.filter(sourceOf) });
  const unknown = now.findings.filter((finding) => !sourceOf(finding)).map(withoutAnchor);
  return { ...comparison, no_baseline, unknown };
};
