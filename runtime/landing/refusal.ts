import { JouetError } from "../base/errors.ts";
import { isBot } from "../github/api/actor.ts";
import { prRef } from "../github/api/target.ts";
import { howToAllowWorkflowFiles, isActionsBot } from "../github/api/token-kind.ts";
import type { PrHost } from "../github/pr/host.ts";
import type { Verdict } from "../github/pr/judge.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import type { LandVerdict } from "./assess.ts";

const refusal = (pr: Snapshot, message: string, result: string, next: Verdict): JouetError =>
  new JouetError("precondition", message, {
    hint: next.command && `next: ${next.command}`,
    details: { repo: pr.repo, pr: pr.number, url: pr.url, result, next },
  });

export const notReady = (pr: Snapshot, verdict: LandVerdict): JouetError => {
  // No later event would mend this, so it must not pass for "not yet".
  if (verdict.action === "queue_would_stall")
    return refusal(pr, `${prRef(pr)} was not queued: ${verdict.reason}`, "refused", verdict);
  const next =
    verdict.action === "behind_base" ? { ...verdict, command: `jouet pr land ${prRef(pr)} --update` } : verdict;
  return refusal(pr, `${prRef(pr)} is not ready to merge: ${next.action} (${next.reason})`, "not_ready", next);
};

/** On these events a fork's PR gets a read-only token whatever the workflow asks for, and Dependabot's unless it asks. */
const READ_ONLY_EVENTS = ["pull_request", "pull_request_review", "pull_request_review_comment"];

const permissionAdvice = (
  { event }: PrHost,
  pr: Snapshot,
  said: string,
  needed: string | undefined,
): string | undefined => {
  if (/without `?workflows?`? (permission|scope)/i.test(said)) {
    const kind = isActionsBot(pr.viewer) ? "actions" : isBot(pr.viewer ?? "") ? "installation" : "unknown";
    return `Changing a workflow file, even by an update from the base, takes the \`workflows\` permission. Do it by hand, or ${howToAllowWorkflowFiles(kind)}`;
  }
  if (!/not accessible by|must have (write|push)/i.test(said)) return undefined;
  const permissions = needed ? `\`${needed}\`` : "`contents: write` and `pull-requests: write`";
  if (event && READ_ONLY_EVENTS.includes(event.name)) {
    if (pr.fork)
      return `On ${event.name}, a fork's PR gets a read-only token; run it on workflow_run, issue_comment or a schedule`;
    if (pr.author === "dependabot[bot]") {
      return `On ${event.name}, Dependabot's PR gets a read-only token unless the workflow asks for more; add ${permissions} to its \`permissions\``;
    }
  }
  return `The token needs ${permissions}`;
};

/** The error for a write that GitHub refused. `needed` is the permission that its answer named. */
export const refusedByGitHub = (
  host: PrHost,
  pr: Snapshot,
  verb: string,
  said: string,
  needed?: string,
): JouetError => {
  const advice = permissionAdvice(host, pr, said, needed);
  const reason = advice ? `${said.replace(/\.$/, "")}. ${advice}` : said;
  const next: Verdict = advice
    ? { action: "missing_permission", kind: "act", reason, command: "gh auth status" }
    : { action: "refused", kind: "act", reason, command: `jouet pr next ${prRef(pr)}` };
  return refusal(pr, `GitHub refused to ${verb} ${prRef(pr)}: ${reason}`, "refused", next);
};

export const isRefusedByGitHub = (error: unknown): error is JouetError =>
  error instanceof JouetError && error.details?.result === "refused";
