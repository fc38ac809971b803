import type { GraphqlError } from "../failures.ts";

/** No verdict rests on these, and GitHub hides them freely: a team, a private App, someone's private fork. */
const DISPENSABLE = ["reviewRequests", "app", "headRepository", "branch", "lastLabel"];

/** The first of these fields on a refused path says which permission guards it. */
const GUARDS: [field: string, permission: string][] = [
  ["workflowRun", "actions: read"],
  ["checkSuite", "checks: read"],
  ["checkSuites", "checks: read"],
  ["statusCheckRollup", "statuses: read"],
  ["contexts", "statuses: read"],
  ["commits", "contents: read"],
  ["object", "contents: read"],
  ["defaultBranchRef", "contents: read"],
  ["baseRef", "contents: read"],
  ["beforeCommit", "contents: read"],
  ["mergeCommit", "contents: read"],
];

/** The permissions that a token lacks, going by where GitHub left holes. GitHub's own message names none. */
export const lackingPermissions = (refusals: Required<GraphqlError>[]): string[] => {
  const permissions = refusals
    .filter(({ path }) => !DISPENSABLE.some((field) => path.includes(field)))
    .map(({ path }) => GUARDS.find(([field]) => path.includes(field))?.[1] ?? "pull-requests: read");
  // A hole in the list of checks does not say what kind it was, and without `checks` every check run is one.
  return permissions.filter((permission) => permission !== "statuses: read" || !permissions.includes("checks: read"));
};
