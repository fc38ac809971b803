import type { GitHub } from "../../runtime/github/api/client.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import type { GitHubAccess } from "../github/access.ts";
import type { TokenScope } from "../github/repo.ts";
import { FOR_LANDING } from "./permissions.ts";

interface ClientHooks {
  isLanding(): boolean;
  /** GitHub counts as down from when a request is sent until it is answered without a server error. */
  onAvailability(isDown: boolean): void;
}

/** A run's GitHub client. Its token has the grant's permissions, and `FOR_LANDING` too while the run is landing a PR. */
export const runClient = (
  access: GitHubAccess,
  grant: TokenScope,
  { isLanding, onAvailability }: ClientHooks,
): GitHub => {
  const github = access.client(grant);
  const landing = access.client({ ...grant, permissions: { ...grant.permissions, ...FOR_LANDING } });
  const current = (): Credentials => (isLanding() ? landing : github).connection.credentials;
  return github.with({
    credentials: { token: () => current().token(), rejected: (token) => current().rejected(token) },
    async transport(request, signal) {
      onAvailability(true);
      const response = await github.connection.transport(request, signal);
      onAvailability(response.status >= 500);
      return response;
    },
  });
};
