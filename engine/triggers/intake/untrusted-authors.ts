import type { RoutineEvent } from "../../../runtime/base/host.ts";
import { hasWriteAccess } from "../../../runtime/github/api/access.ts";
import { GHOST } from "../../../runtime/github/api/actor.ts";
import type { Automation } from "../../automation/automation.ts";
import type { AutomationLoader } from "../../automation/loader.ts";
import { triggersOf } from "../../automation/triggers.ts";
import type { GitHubAccess } from "../../github/access.ts";
import { passesFilters, type RestPrOrIssue } from "../../github/filters.ts";
import type { Repo } from "../../github/repo.ts";
import type { WebhookPayload } from "../../github/webhook-payload.ts";

/** Whether the automation's routine declares `agent`. A routine that does not load cannot start one. */
export const usesAgent = (loader: AutomationLoader, automation: Automation): Promise<boolean> =>
  loader.routineOf(automation).then(
    ({ routine }) => routine.header.capabilities.includes("agent"),
    () => false,
  );

/** Who caused the event, and who wrote what it is about. */
const peopleOf = (payload: WebhookPayload, pr: RestPrOrIssue | undefined): string[] => {
  const writers = [pr, payload.issue, payload.comment].flatMap((written) =>
    written ? (written.user?.login ?? GHOST) : [],
  );
  const people = new Set([...writers, ...(payload.sender?.login ? [payload.sender.login] : [])]);
  return people.size > 0 ? [...people] : [GHOST];
};

/** Why a GitHub event may not reach an agent, which would spend the operator's money on a stranger's words. */
export const untrustedAuthorReason = async (
  { loader, access }: { loader: AutomationLoader; access: GitHubAccess },
  automation: Automation,
  { event, repo }: { event: RoutineEvent | undefined; repo: Repo | undefined },
  readPr?: () => Promise<RestPrOrIssue | undefined>,
): Promise<string | undefined> => {
  // A push takes write access, and a comment's command is checked as it comes in.
  if (event?.kind !== "github" || event.name === "push" || !repo) return undefined;
  if (automation.home || automation.allow_anyone || !(await usesAgent(loader, automation))) return undefined;
  const payload = (event.payload ?? {}) as WebhookPayload;
  const authors = triggersOf(automation, "github").flatMap((trigger) => trigger.authors ?? []);
  for (const author of peopleOf(payload, payload.pull_request ?? (await readPr?.()))) {
    if (!passesFilters({ authors }, { author }) && !(await hasWriteAccess(access.reader(repo), repo.name, author)))
      return `${author} has no write access, which it takes to start an agent`;
  }
  return undefined;
};
