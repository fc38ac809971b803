import { JouetError } from "../../errors.ts";
import type { Host } from "../../host.ts";
import type { Verdict } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { prRef } from "../target.ts";

const refusal = (pr: Snapshot, message: string, result: string, next: Verdict): JouetError =>
  new JouetError("precondition", message, {
    hint: next.command && `next: ${next.command}`,
    details: { repo: pr.repo, pr: pr.number, url: pr.url, result, next },
  });

export const notReady = (pr: Snapshot, verdict: Verdict): JouetError => {
  const next =
    verdict.action === "behind_base" ? { ...verdict, command: `jouet pr land ${prRef(pr)} --update` } : verdict;
  return refusal(pr, `${prRef(pr)} is not ready to merge: ${next.action} (${next.reason})`, "not_ready", next);
};

/** On these events a fork's PR, or Dependabot's, gets a read-only token whatever the workflow asks for. */
const READ_ONLY_EVENTS = ["pull_request", "pull_request_review", "pull_request_review_comment"];

const permissionAdvice = (
  { event }: Host,
  pr: Snapshot,
  said: string,
  needed: string | undefined,
): string | undefined => {
  if (/without `?workflows?`? (permission|scope)/i.test(said)) {
    return "The PR changes a workflow file: that takes an App with `workflows: write` or a token with the `workflow` scope, which GITHUB_TOKEN cannot have";
  }
  if (!/not accessible by|must have (write|push)/i.test(said)) return undefined;
  if (event && READ_ONLY_EVENTS.includes(event.name) && (pr.fork || pr.author === "dependabot[bot]")) {
    const whose = pr.fork ? "a fork's" : "Dependabot's";
    return `On ${event.name}, ${whose} PR gets a read-only token; run it on pull_request_target or workflow_run`;
  }
  return `The token needs ${needed ? `\`${needed}\`` : "`contents: write` and `pull-requests: write`"}`;
};

/** GitHub's own no to a write. `needed` is the permission that its answer named. */
export const refusedByGitHub = (host: Host, pr: Snapshot, verb: string, said: string, needed?: string): JouetError => {
  const advice = permissionAdvice(host, pr, said, needed);
  const reason = advice ? `${said.replace(/\.$/, "")}. ${advice}` : said;
  const next: Verdict = advice
    ? { action: "missing_permission", kind: "act", reason, command: "gh auth status" }
    : { action: "refused", kind: "act", reason, command: `jouet pr next ${prRef(pr)}` };
  return refusal(pr, `GitHub refused to ${verb} ${prRef(pr)}: ${reason}`, "refused", next);
};
