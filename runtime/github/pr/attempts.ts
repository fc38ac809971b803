import { type Check, type Ci, isFailing, type Run, type RunCheck } from "./checks.ts";

/** Checks with the same key are attempts at one thing. */
export const checkKey = ({ kind, app, run, name }: Check): string =>
  JSON.stringify([kind, app?.slug, run?.series, name]);

const compareRuns = (a: Run, b: Run): number => a.number - b.number || a.attempt - b.attempt;

/** By run and then by ID, never by start time, which a queued attempt lacks. */
const isReplacedBy = (old: Check, next: Check): boolean => {
  if (old.run && next.run && compareRuns(old.run, next.run) !== 0) return compareRuns(old.run, next.run) < 0;
  // In a run's first attempt, two jobs with one name are two jobs.
  const mayBeRetried = old.run ? old.run.attempt > 1 : old.app !== undefined && old.app.slug !== "github-actions";
  return mayBeRetried && old.id !== undefined && next.id !== undefined && old.id < next.id;
};

const newestBy = <C extends Check>(checks: C[], keyOf: (check: C) => string): Map<string, C> => {
  const newest = new Map<string, C>();
  for (const check of checks) {
    const held = newest.get(keyOf(check));
    if (!held || isReplacedBy(held, check)) newest.set(keyOf(check), check);
  }
  return newest;
};

const awaited = (check: Check): Check => ({ ...check, state: "pending", conclusion: "expected" });

/** The events whose jobs GitHub lists on a PR. The failure of any other run is not the PR's. */
const isPrEvent = (event: string): boolean => event === "push" || event.startsWith("pull_request");

const runKey = ({ series, number }: Run): string => `${series} ${number}`;

/** Runs that say more than their jobs do: unfinished between two jobs, or failed before any job began. */
const silentRuns = (runs: RunCheck[], jobs: Check[], ci: Ci): Check[] => {
  const pending = new Set(jobs.flatMap(({ state, run }) => (state === "pending" && run ? run.series : [])));
  const failing = new Set(jobs.flatMap((job) => (isFailing(job) && job.run ? runKey(job.run) : [])));
  return runs.filter((run) => {
    if (run.state === "pending") return !pending.has(run.run.series) && (ci.isListed || ci.unlisted.pending === 0);
    return isFailing(run) && isPrEvent(run.run.event) && !failing.has(runKey(run.run));
  });
};

/** The checks that decide: each one's newest attempt, and whatever is known to be still coming. */
export const currentChecks = (ci: Ci): Check[] => {
  const runs = newestBy(ci.runs, ({ run }) => run.series);
  const laterRun = ({ run }: Check): RunCheck | undefined => {
    const latest = run && runs.get(run.series);
    return run && latest && compareRuns(run, latest.run) < 0 ? latest : undefined;
  };

  const newest = newestBy(ci.checks, checkKey);
  const shown = ci.checks
    .filter((check) => !isReplacedBy(check, newest.get(checkKey(check)) ?? check))
    .flatMap((check) => {
      const later = isFailing(check) ? laterRun(check) : undefined;
      if (later?.state === "pending") return [awaited(check)];
      // A job cancelled before its matrix was expanded has a name that never comes back.
      return later && check.state === "cancelled" ? [] : [check];
    });
  // Absence is not success: a check that is being run again can drop out of the list for a moment.
  const missed = ci.vanished.filter((check) => (laterRun(check)?.state ?? "pending") === "pending").map(awaited);
  const jobs = [...shown, ...missed];
  return [...jobs, ...silentRuns([...runs.values()], jobs, ci)];
};
