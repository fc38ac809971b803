import { workTreeOf } from "../../../../base/host.ts";
import type { FileContents } from "../../model/contents.ts";
import type { CheckerReport, DiagStep } from "../../model/findings.ts";
import type { DiagHost } from "../../model/programs.ts";
import { CHECKERS, type Checker, cachedLocator } from "./checkers.ts";
import { type CheckerJob, type JobResult, runJob } from "./run-checker.ts";

/** The most characters of file names on one command line, well within what every system allows. */
const MOST_CHARACTERS = process.platform === "win32" ? 24_000 : 100_000;

interface Plan {
  checker: Checker;
  jobs: CheckerJob[];
  /** The files that it would check if it could run, with what is missing. */
  blocked: [file: string, why: string][];
}

const planFor = (host: DiagHost, checker: Checker, contents: FileContents): Plan => {
  const locate = cachedLocator(checker, workTreeOf(host).root, host.env);
  const plan: Plan = { checker, jobs: [], blocked: [] };
  const filling = new Map<string, { job: CheckerJob; characters: number }>();
  for (const [file, content] of contents) {
    if (!checker.covers(file, content)) continue;
    const located = locate(file);
    if ("missing" in located) {
      plan.blocked.push([file, located.missing]);
      continue;
    }
    let open = filling.get(located.cwd);
    if (!open || (open.characters > MOST_CHARACTERS && !checker.wholeProject)) {
      open = { job: { checker, ...located, files: [] }, characters: 0 };
      filling.set(located.cwd, open);
      plan.jobs.push(open.job);
    }
    open.job.files.push(file);
    open.characters += file.length + 1;
  }
  return plan;
};

const runPlan = async (host: DiagHost, { checker, jobs }: Plan): Promise<{ step: DiagStep; results: JobResult[] }> => {
  const results: JobResult[] = [];
  for (const job of jobs) results.push(await runJob(host, job));
  const step = {
    name: checker.name,
    status: results.some(({ failed }) => failed) ? "failed" : "passed",
    findings: results.reduce((sum, { findings }) => sum + findings.length, 0),
    excerpt: results.find(({ error }) => error)?.error,
  };
  return { step, results };
};

/** Runs each language's own checker, all at once. It is used where the project has no hk. */
export const checkWithFallbacks = async (host: DiagHost, contents: FileContents): Promise<CheckerReport> => {
  const plans = CHECKERS.map((checker) => planFor(host, checker, contents));
  const runs = await Promise.all(plans.filter(({ jobs }) => jobs.length > 0).map((plan) => runPlan(host, plan)));
  const steps = runs.map(({ step }) => step);
  const results = runs.flatMap((run) => run.results);
  const coverage = results.flatMap((result) => result.coverage);
  const filesThatWere = (how: string): Set<string> =>
    new Set(coverage.flatMap(([file, was]) => (was === how ? file : [])));
  const checked = filesThatWere("checked");
  const missing = new Set(
    plans.flatMap(({ blocked }) => blocked.flatMap(([file, why]) => (checked.has(file) ? [] : why))),
  );
  const broken = steps.filter(({ excerpt }) => excerpt).map(({ name }) => name);
  return {
    source: steps.map(({ name }) => name).join(", ") || "none",
    findings: results.flatMap(({ findings }) => findings),
    steps,
    unchecked: [...contents.keys()].filter((file) => !checked.has(file)),
    ignored: filesThatWere("ignored"),
    reason: [...missing].join("; ") || undefined,
    fault: broken.length > 0 ? { status: "unavailable", reason: `${broken.join(" and ")} gave no result` } : undefined,
  };
};
