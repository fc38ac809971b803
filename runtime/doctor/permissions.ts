import { READ_PERMISSIONS } from "../workflows/write.ts";

/** `read` or `write`, by scope. A workflow writes `pull-requests` where an App has `pull_requests`. */
export type Permissions = Record<string, string>;

export const TO_LAND: Permissions = { ...READ_PERMISSIONS, contents: "write", "pull-requests": "write" };

/** The part of `needed` that `held` lacks, each as `scope: access`. */
export const missingPermissions = (held: Permissions, needed: Permissions): string[] =>
  Object.entries(needed).flatMap(([scope, access]) => {
    const level = held[scope] ?? held[scope.replaceAll("-", "_")] ?? "none";
    return [access, "write", "admin"].includes(level) ? [] : `${scope.replaceAll("_", "-")}: ${access}`;
  });
