import type { Routine } from "../../runtime/routine/routine.ts";
import type { Automation } from "../automation/automation.ts";
import type { Permissions } from "../github/repo.ts";

export const READ: Permissions = {
  actions: "read",
  checks: "read",
  contents: "read",
  issues: "read",
  pull_requests: "read",
  statuses: "read",
};
const WRITE: Permissions = { contents: "write", issues: "write", pull_requests: "write" };

/** The extra permissions of a run's token while it lands a PR. They are left out if the App lacks them. */
export const FOR_LANDING: Permissions = { workflows: "write" };

/** What a run's token may do: what its routine declares and its automation adds, and no write unless it is acting. */
export const permissionsOf = (
  { header: { capabilities } }: Routine,
  { permissions }: Automation,
  isActing: boolean,
): Permissions => {
  const writes = isActing && capabilities.includes("github.write");
  const wanted = Object.entries({ ...READ, ...(writes && WRITE), ...permissions });
  // `workflows` has no level but write.
  return Object.fromEntries(
    writes ? wanted : wanted.flatMap(([name]) => (name === "workflows" ? [] : [[name, "read"]])),
  );
};
