export const SEVERITIES = ["low", "medium", "high", "critical"] as const;

export type Severity = (typeof SEVERITIES)[number];

const IMPACT = { H: 0.56, L: 0.22, N: 0 };

/** The base score of a CVSS 3 vector, by the formula of its specification. NaN if a metric is missing. */
export const baseScore = (vector: string): number => {
  const metrics = new Map(vector.split("/").map((part) => part.split(":") as [string, string]));
  const weight = (metric: string, weights: Record<string, number>): number =>
    weights[metrics.get(metric) ?? ""] ?? Number.NaN;
  const isScopeChanged = metrics.get("S") === "C";
  const base = 1 - (1 - weight("C", IMPACT)) * (1 - weight("I", IMPACT)) * (1 - weight("A", IMPACT));
  const impact = isScopeChanged ? 7.52 * (base - 0.029) - 3.25 * (base - 0.02) ** 15 : 6.42 * base;
  const exploitability =
    8.22 *
    weight("AV", { N: 0.85, A: 0.62, L: 0.55, P: 0.2 }) *
    weight("AC", { L: 0.77, H: 0.44 }) *
    weight("PR", isScopeChanged ? { N: 0.85, L: 0.68, H: 0.5 } : { N: 0.85, L: 0.62, H: 0.27 }) *
    weight("UI", { N: 0.85, R: 0.62 });
  const score = impact <= 0 ? 0 : Math.min(10, (isScopeChanged ? 1.08 : 1) * (impact + exploitability));
  return Math.ceil(Math.round(score * 100_000) / 10_000) / 10;
};

export const severityOfScore = (score: number): Severity | undefined =>
  SEVERITIES[[0.1, 4, 7, 9].findLastIndex((least) => score >= least)];
