import type { GitHub } from "../../runtime/github/api/client.ts";
import type { Connection, Credentials } from "../../runtime/github/api/exchange.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import type { Automation } from "../automation/automation.ts";
import type { RunRole } from "../gates/run-role.ts";
import type { GitHubContext } from "../github/access.ts";
import { ShareSpent } from "../github/governor.ts";
import type { Permissions, Repo } from "../github/repo.ts";
import type { ActiveRun } from "./active-run.ts";
import { FOR_LANDING, permissionsOf } from "./permissions.ts";
import type { Spending } from "./spending.ts";
import type { StoredLog } from "./stored-log.ts";

/** What a client needs of the attempt that it works for. */
interface ClientOwner {
  readonly active: ActiveRun;
  readonly automation: Automation;
  readonly repo: Repo | undefined;
  readonly role: RunRole;
  readonly spending: Spending;
  readonly stored: StoredLog;
  isGitHubDown: boolean;
}

/** The run's GitHub client. Its token has the routine's permissions, and `FOR_LANDING` too while it lands a PR. */
export const runClient = (
  { access }: GitHubContext,
  attempt: ClientOwner,
  { aroundWrite }: Required<Pick<Connection, "aroundWrite">>,
  routine: Routine,
  isActing: boolean,
): GitHub => {
  const { automation, repo, role, spending, stored } = attempt;
  const { signal, clock } = attempt.active;
  const clientWith = (permissions: Permissions): GitHub =>
    access.client({ repo, permissions, spansInstallation: !automation.home });
  const permissions = permissionsOf(routine, automation, isActing);
  const [github, landing] = [clientWith(permissions), clientWith({ ...permissions, ...FOR_LANDING })];
  const current = (): Credentials => (role.calls.canMerge ? landing : github).connection.credentials;
  const governor = access.governor(repo);
  return github.with({
    signal,
    clock,
    note: (line) => stored.log.note("note", line),
    credentials: { token: () => current().token(), rejected: (token) => current().rejected(token) },
    aroundWrite: async (request, send) => {
      spending.assertWithinBudget();
      governor.assertRoom(request, spending.spender);
      return aroundWrite(request, send);
    },
    transport: async (request, abort) => {
      const isCommitted = "writes" in request && request.writes === true;
      if (!isCommitted) spending.assertWithinBudget();
      try {
        const { spender, add: onCharged } = spending;
        const response = await governor.send(request, abort, { spender, isCommitted, onCharged });
        attempt.isGitHubDown = response.status >= 500;
        return response;
      } catch (error) {
        attempt.isGitHubDown = !(error instanceof ShareSpent);
        throw error;
      }
    },
  });
};
