import type { Workflow } from "./read.ts";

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
export const runsOnPrs = (
  workflow: Workflow,
  fitsHeads = (pattern: string): boolean => pattern.includes("*"),
): boolean =>
  [...workflow.events].some(
    ([event, { types }]) => event.startsWith("pull_request") && (types?.some((type) => type !== "closed") ?? true),
  ) || pushedBranches(workflow).some(fitsHeads);
