import { isDeepStrictEqual } from "node:util";
import type { Automation } from "../../automation/automation.ts";
import type { GitHubContext } from "../../github/access.ts";
import type { Repo } from "../../github/repo.ts";
import { heardInstallations } from "../../store/heard-installations.ts";
import { prChangedTriggers } from "../intake/match.ts";

/** Whether each polled `pr.changed` is also there without `poll`, with the same filters. */
const hasWebhookTwins = (automation: Automation): boolean => {
  const triggers = prChangedTriggers(automation).map(({ poll, ...filters }) => ({ poll, filters }));
  return triggers.every(({ filters }) =>
    triggers.some((twin) => !twin.poll && isDeepStrictEqual(twin.filters, filters)),
  );
};

/**
 * Leaves out the repositories where a poll of `pr.changed` would only repeat what webhooks tell the automation. The sweep
 * makes up for a webhook that is lost.
 */
export const reposToPollForChanges = async (
  { sql, settings }: GitHubContext,
  automation: Automation,
  repos: Repo[],
): Promise<Repo[]> => {
  if (!settings.receivesWebhooks || !hasWebhookTwins(automation)) return repos;
  const installations = new Set(repos.map(({ installation }) => String(installation)));
  const heard = await heardInstallations.taken(sql.read, [...installations]);
  return repos.filter(({ installation }) => !heard.has(String(installation)));
};
