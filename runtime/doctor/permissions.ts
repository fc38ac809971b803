export type Access = "read" | "write";

/** By scope. A workflow writes `pull-requests` where an App has `pull_requests`. */
export type Permissions = Record<string, Access>;

/** What it takes to judge a PR. */
export const TO_READ_A_PR: Permissions = {
  contents: "read",
  "pull-requests": "read",
  checks: "read",
  statuses: "read",
  actions: "read",
};

export const TO_LAND: Permissions = { ...TO_READ_A_PR, contents: "write", "pull-requests": "write" };

/** The part of `needed` that `held` lacks, each as `scope: access`. */
export const missingPermissions = (held: Record<string, string>, needed: Permissions): string[] =>
  Object.entries(needed).flatMap(([scope, access]) => {
    const level = held[scope] ?? held[scope.replaceAll("-", "_")] ?? "none";
    return [access, "write", "admin"].includes(level) ? [] : `${scope.replaceAll("_", "-")}: ${access}`;
  });
