import { fitsWildcard } from "../base/text/glob.ts";
import type { EventFilters, Workflow } from "./read.ts";

/** GitHub blocks this event by default in public repositories. */
export const BLOCKED_EVENT = "pull_request_target";

/** Those of its events that an open PR can fire. */
const openPrEvents = ({ events }: Workflow): [string, EventFilters][] =>
  [...events].filter(
    ([event, { types }]) => event.startsWith("pull_request") && (types?.some((type) => type !== "closed") ?? true),
  );

const namesManyBranches = (pattern: string): boolean => pattern.includes("*");

/** The patterns of the branches whose pushes start it. */
export const pushedBranches = ({ events }: Workflow): string[] => {
  const push = events.get("push");
  if (!push) return [];
  const isForTags = (push.tags ?? push["tags-ignore"]) && !push["branches-ignore"];
  return push.branches ?? (isForTags ? [] : ["**"]);
};

/**
 * Whether it runs for an open PR's head, by one of the PR's events or by a push to its branch. `fitsHeads` says which
 * branch patterns count as PRs' branches. Unless it is given, one that names a single branch such as `main` does not.
 */
export const runsOnPrs = (workflow: Workflow, fitsHeads = namesManyBranches): boolean =>
  openPrEvents(workflow).length > 0 || pushedBranches(workflow).some(fitsHeads);

/** A pattern with any other special character than `*` is taken to fit. */
const mayFit = (pattern: string, branch: string): boolean => /[?+[\\]/.test(pattern) || fitsWildcard(pattern, branch);

/** Like `runsOnPrs`, but false too where its branch filters surely leave out the PRs into `base`. */
export const runsOnPrsInto = (workflow: Workflow, base: string): boolean =>
  pushedBranches(workflow).some(namesManyBranches) ||
  openPrEvents(workflow).some(
    ([, filters]) =>
      (filters.branches?.some((pattern) => mayFit(pattern, base)) ?? true) &&
      !filters["branches-ignore"]?.includes(base),
  );

/** Whether an open PR would start it by the event that GitHub blocks. */
export const runsOnBlockedEvent = (workflow: Workflow): boolean =>
  openPrEvents(workflow).some(([event]) => event === BLOCKED_EVENT);
