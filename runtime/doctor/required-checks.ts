import { nearest } from "../base/text/nearest.ts";
import { ACTIONS_APP } from "../github/api/actor.ts";
import type { Check } from "../github/pr/checks.ts";
import { isServiceReport } from "../github/pr/own-check.ts";
import type { RequiredCheck } from "../github/pr/rules.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import { isWakeUp } from "../github/pr/wake-up.ts";
import { runsOnPrs, runsOnPrsInto } from "../workflows/events.ts";
import { codeList, type Finding, failure, numbersOf, ok, problemsOr, warning } from "./finding.ts";
import { hasOpenName, mayProduce, type RunJob, runsInMergeQueue } from "./jobs.ts";
import type { MergeAutomation } from "./routine-use.ts";

/** All that could report a required check, and what recent PRs show. */
export interface CheckSources {
  branch: string;
  hasMergeQueue: boolean;
  jobs: RunJob[];
  /** A workflow that cannot be read may hold any job. */
  hasUnreadableWorkflow: boolean;
  /** The paths of the workflows that are switched off. */
  disabled: Set<string>;
  automationChecks: string[];
  landers: MergeAutomation[];
  /** Newest first. */
  prs: Snapshot[];
}

const NAME = "required-checks";

/** PRs whose CI has run to its end, so that a check which they lack is not merely late. */
const finishedPrs = ({ prs, branch }: CheckSources): Snapshot[] =>
  prs.filter(
    ({ base, state, lacking, ci }) =>
      base === branch &&
      state !== "draft" &&
      lacking.length === 0 &&
      ci.checks.some((check) => !isServiceReport(check) && !isWakeUp(check)) &&
      [...ci.checks, ...ci.runs].every((check) => check.state !== "pending"),
  );

const lastSeen = ({ prs }: CheckSources, name: string): { pr: Snapshot; check: Check } | undefined =>
  prs.flatMap((pr) => pr.ci.checks.filter((check) => check.name === name).map((check) => ({ pr, check })))[0];

const isFilteredByPath = ({ workflow: { events } }: RunJob): boolean =>
  ["pull_request", "pull_request_target", "push"]
    .map((event) => events.get(event))
    .filter((filters) => filters !== undefined)
    .every((filters) => filters.paths ?? filters["paths-ignore"]);

/** A check that one of these jobs has the name of. */
const checkJobs = (sources: CheckSources, name: string, named: [RunJob, ...RunJob[]]): Finding[] => {
  const { path } = named[0].workflow;
  const subject = `the required check \`${name}\` comes from ${path}`;
  const enabled = named.filter(({ workflow }) => !sources.disabled.has(workflow.path));
  if (enabled.length === 0)
    return [failure(NAME, `${subject}, which is disabled`, `gh workflow enable ${path.replace(/.*\//, "")}`)];
  const onPrs = enabled.filter(({ workflow }) => runsOnPrs(workflow));
  const isSeen = lastSeen(sources, name) !== undefined;
  if (onPrs.length === 0 && !isSeen)
    return [failure(NAME, `${subject}, which no PR starts`, `add \`pull_request\` to its \`on\``)];
  if (onPrs.length > 0 && !onPrs.some(({ workflow }) => runsOnPrsInto(workflow, sources.branch))) {
    const message = `${subject}, whose branch filter leaves out PRs into ${sources.branch}`;
    return [
      (isSeen ? warning : failure)(NAME, message, `let ${sources.branch} through the filter under \`pull_request\``),
    ];
  }
  if (sources.hasMergeQueue && !enabled.some(({ workflow }) => runsInMergeQueue(workflow))) {
    const message = `${subject}, which does not run on \`merge_group\`, so every PR waits in the merge queue until it times out`;
    return [failure(NAME, message, "add `merge_group` to its `on`")];
  }
  if (onPrs.length > 0 && onPrs.every(isFilteredByPath)) {
    const message = `${subject}, which has a path filter; a PR that changes none of those paths never gets the check`;
    return [warning(NAME, message, "remove the filter, and skip the job with `if`, which counts as passing")];
  }
  return named.some(({ checkNames }) => checkNames.includes(name)) ? [] : checkPossible(sources, name, named[0]);
};

/** A check that fits a job's name for some values of its matrix or its expressions. Only a run shows which. */
const checkPossible = (sources: CheckSources, name: string, { workflow }: RunJob): Finding[] => {
  const finished = finishedPrs(sources);
  if (lastSeen(sources, name) || finished.length === 0) return [];
  const message = `the required check \`${name}\` could come from ${workflow.path}, but ${numbersOf(finished)} did not get it`;
  return [
    warning(NAME, message, "compare it with the job's name and its matrix, and require the name that a PR shows"),
  ];
};

/** The names that a job's checks have, if `name` looks like an attempt to require that job. */
const namesMeantBy = (jobs: RunJob[], name: string): string[] => {
  const plain = (text: string): string => text.replace(/ \(.*\)$/, "").toLowerCase();
  return jobs
    .filter(({ workflow, job, checkNames }) =>
      [
        job.id,
        job.checkName,
        workflow.name,
        `${workflow.name} / ${job.checkName}`,
        ...checkNames.flatMap((each) => each.split(" / ")[0] ?? []),
      ].some((candidate) => plain(candidate) === plain(name)),
    )
    .flatMap(({ checkNames }) => checkNames);
};

/** A check that no job has the name of. It may be an outside App's, a commit status, or a mistake. */
const checkUnmatched = (sources: CheckSources, { name, appId }: RequiredCheck): Finding[] => {
  const { branch } = sources;
  const jobs = sources.jobs.filter(({ workflow }) => runsOnPrs(workflow));
  const seen = lastSeen(sources, name);
  const finished = finishedPrs(sources);
  const meant = namesMeantBy(jobs, name);
  const suggested =
    meant.length > 0
      ? meant
      : nearest(
          name,
          jobs.flatMap(({ checkNames }) => checkNames),
          1,
        );
  const fix =
    suggested.length > 0
      ? `in the rules of ${branch}, require ${codeList(suggested.slice(0, 5).map((each) => each.replaceAll("*", "...")))} in its place`
      : `take it out of the rules of ${branch}, or add a job of that name to a workflow on \`pull_request\``;
  const subject = `no workflow produces the required check \`${name}\``;

  if (seen) {
    // A workflow from elsewhere is an organisation's or GitHub's own. One from here may have renamed the job since.
    const isFromHere = jobs.some(({ workflow }) => workflow.name === seen.check.run?.workflow);
    if (!isFromHere) return [];
    return [
      warning(NAME, `${subject} by a job's name, though #${seen.pr.number} got it`, `if the job was renamed, ${fix}`),
    ];
  }
  const isOutsideApp = appId !== undefined && appId !== ACTIONS_APP.id;
  const isCertain = !isOutsideApp && !sources.hasUnreadableWorkflow;
  if (isCertain && finished.length > 0)
    return [
      failure(NAME, `${subject}, and nothing else reported it on ${numbersOf(finished)}, so no PR can merge`, fix),
    ];
  if (isCertain && (meant.length > 0 || appId === ACTIONS_APP.id))
    return [failure(NAME, `${subject}, so no PR can merge`, fix)];
  return [
    warning(
      NAME,
      `${subject}, and no recent PR shows that anything else does`,
      `unless an outside service reports it, ${fix}`,
    ),
  ];
};

const checkOne = (sources: CheckSources, required: RequiredCheck): Finding[] => {
  const { name, appId } = required;
  // A landing job that no PR starts is not among its checks, so a job of CI may share its name.
  const isOnPrs = sources.jobs.some(({ checkNames, workflow }) => checkNames.includes(name) && runsOnPrs(workflow));
  const lander = sources.landers.find(({ checkName, showsOnPrs }) => checkName === name && (showsOnPrs || !isOnPrs));
  if (lander) {
    const message = `\`${name}\` is a required check, and it is what lands PRs (${lander.place}): GitHub allows no merge until it has passed`;
    return [failure(NAME, message, `take \`${name}\` off the required checks of ${sources.branch}`)];
  }
  if (sources.automationChecks.includes(name)) return [];
  const seen = lastSeen(sources, name)?.check;
  if (seen && !seen.run) return [];
  const mayBeJob = appId === undefined || appId === ACTIONS_APP.id || seen?.app?.id === appId;
  const fitting = mayBeJob ? sources.jobs.filter((job) => mayProduce(job, name)) : [];
  const [first, ...others] = fitting.filter((job) => !hasOpenName(job));
  const open = fitting.find((job) => hasOpenName(job) && runsOnPrs(job.workflow));
  if (first && (!open || [first, ...others].some(({ workflow }) => runsOnPrs(workflow))))
    return checkJobs(sources, name, [first, ...others]);
  return open ? checkPossible(sources, name, open) : checkUnmatched(sources, required);
};

/** Whether something reports each check that the default branch requires. */
export const checkRequiredChecks = (required: RequiredCheck[], sources: CheckSources): Finding[] =>
  required.length === 0
    ? [ok(NAME, `${sources.branch} requires no check; landing still waits for every check that runs`)]
    : problemsOr(
        required.flatMap((check) => checkOne(sources, check)),
        ok(NAME, `a job or a service reports every required check: ${codeList(required.map(({ name }) => name))}`),
      );
