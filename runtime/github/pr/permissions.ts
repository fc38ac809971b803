import { isPlanRefusal } from "../api/failures.ts";
import type { ForbiddenField, RawPr } from "./wire.ts";

/**
 * No verdict rests on these alone, and GitHub hides them freely: a team, a private App, someone's private fork, the
 * protection that only an admin may read.
 */
const DISPENSABLE = ["reviewRequests", "app", "headRepository", "branch", "lastLabel", "branchProtectionRule"];

export const CHECKS = "checks: read";
const STATUSES = "statuses: read";

/** The first of these fields on a refused path says which permission guards it. */
const GUARDS: [field: string, permission: string][] = [
  ["workflowRun", "actions: read"],
  ["checkSuite", CHECKS],
  ["checkSuites", CHECKS],
  ["statusCheckRollup", STATUSES],
  ["contexts", STATUSES],
  ["commits", "contents: read"],
  ["firstCommit", "contents: read"],
  ["object", "contents: read"],
  ["defaultBranchRef", "contents: read"],
  ["freeze", "contents: read"],
  ["baseRef", "contents: read"],
  ["beforeCommit", "contents: read"],
  ["mergeCommit", "contents: read"],
];

/** The permissions that a token lacks, going by where GitHub left holes. GitHub's own message names none. */
export const lackingPermissions = (refusals: ForbiddenField[]): string[] => {
  const permissions = refusals
    .filter(({ message, path }) => !isPlanRefusal(message) && !DISPENSABLE.some((field) => path.includes(field)))
    .map(({ path }) => GUARDS.find(([field]) => path.includes(field))?.[1] ?? "pull-requests: read");
  // A hole in the list of checks does not say what kind it was, and without `checks` every check run is one.
  return permissions.filter((permission) => permission !== STATUSES || !permissions.includes(CHECKS));
};

/** A classic token has no permissions to lack, so a personal token that is refused a field is a fine-grained one. */
export const isFineGrained = ({ refusals }: RawPr): boolean =>
  refusals.some(({ message }) => /by personal access token/i.test(message));

/** Whether the holes in the list of checks are check runs. GitHub counts them even where it hides them. */
const hidesCheckRuns = ({ commit }: RawPr): boolean => {
  const contexts = commit?.statusCheckRollup?.contexts;
  const isAnyCounted = contexts?.checkRunCountsByState?.some(({ count }) => count > 0);
  return Boolean(isAnyCounted) && !contexts?.nodes?.some((node) => node && "name" in node);
};

/** The permissions whose lack hides part of this PR, sorted. */
export const lackingIn = (reading: RawPr): string[] => {
  const permissions = lackingPermissions(reading.refusals).map((permission) =>
    permission === STATUSES && hidesCheckRuns(reading) ? CHECKS : permission,
  );
  return [...new Set(permissions)].sort();
};
