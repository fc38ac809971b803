import { EXIT } from "../base/errors.ts";
import type { Outcome } from "../base/host.ts";
import { prRef } from "../github/api/target.ts";
import type { Verdict } from "../github/pr/judge.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import { shortSha } from "../github/pr/view.ts";
import type { CiResult } from "../github/wait/ci.ts";
import type { Landing } from "./landing.ts";

const VERBS = { squash: "squash-merge", merge: "merge", rebase: "rebase-merge" };

/** How a landing ended, where that is no refusal. */
export type LandingEnd =
  | { result: "merged"; commit: string | undefined; branch: string | undefined }
  | { result: "already_merged" | "queued" }
  | { result: "dry_run"; updates: boolean }
  | { result: "skipped"; reason: string }
  | { result: "ci_failed" | "conflict" | "timeout"; next: Verdict; ci?: Outcome<CiResult> | undefined };

/** The document of `jouet pr land`. A refusal has only the PR, `result` and `next`, and an error none. @luau Landing */
export interface LandResult {
  repo?: string;
  pr?: number;
  url?: string;
  result?: string;
  reason?: string;
  next?: Verdict;
  method?: string;
  head_sha?: string;
  updated?: boolean;
  plan?: string[];
  merge_commit?: string;
  branch?: string;
  ci?: CiResult;
}

const EXIT_CODES: Partial<Record<LandingEnd["result"], number>> = {
  ci_failed: EXIT.failed,
  conflict: EXIT.precondition,
  timeout: EXIT.timeout,
};

export const planOf = ({ options }: Landing, pr: Snapshot, updates: boolean): string[] => {
  const ref = prRef(pr);
  const at = `${ref} at ${updates ? "the updated head" : shortSha(pr.headOid)}`;
  const isQueued = pr.queue !== "none";
  const waitsForMerge = !isQueued || options.wait;
  return [
    ...(updates ? [`update ${ref} with ${pr.base}`, "wait for CI on the updated head"] : []),
    isQueued ? `add ${at} to the merge queue of ${pr.base}` : `${VERBS[options.method]} ${at} into ${pr.base}`,
    ...(waitsForMerge ? [`confirm ${ref} is merged`] : []),
    ...(waitsForMerge && options.delete_branch ? [`delete the branch ${pr.head}, unless another PR needs it`] : []),
  ];
};

export const numbered = (plan: string[]): string => plan.map((step, at) => `  ${at + 1}. ${step}`).join("\n");

const textOf = ({ options }: Landing, pr: Snapshot, ending: LandingEnd, plan: string[]): (string | undefined)[] => {
  const ref = prRef(pr);
  switch (ending.result) {
    case "merged":
      return [
        `merged ${ref} (${pr.queue === "none" ? options.method : "merge queue"})${ending.commit ? ` as ${ending.commit}` : ""}`,
        `  ${pr.url}`,
        ending.branch,
      ];
    case "already_merged":
      return [`${ref} is already merged`];
    case "queued":
      return [`queued ${ref}: it is in the merge queue of ${pr.base}, and not merged yet`, `  ${pr.url}`];
    case "dry_run":
      return ["jouet pr land would:", numbered(plan), "dry run: nothing was changed"];
    case "skipped":
      return [`skipped ${ref}: ${ending.reason}`];
    default:
      return [
        ending.ci?.text,
        `not merged: ${ending.next.reason}`,
        ending.next.command && `next: ${ending.next.command}`,
      ];
  }
};

export const reportLanding = (landing: Landing, pr: Snapshot, ending: LandingEnd): Outcome<LandResult> => {
  const updated = landing.updates.size > 0;
  const isIdle = ending.result === "skipped" || ending.result === "already_merged";
  const plan = isIdle ? [] : planOf(landing, pr, updated || ("updates" in ending && ending.updates));
  return {
    exitCode: EXIT_CODES[ending.result] ?? EXIT.ok,
    json: {
      repo: pr.repo,
      pr: pr.number,
      url: pr.url,
      result: ending.result,
      method: landing.options.method,
      head_sha: shortSha(pr.headOid),
      updated: updated || undefined,
      plan,
      merge_commit: "commit" in ending ? ending.commit : pr.state === "merged" ? pr.mergeCommit : undefined,
      ci: "ci" in ending ? ending.ci?.json : undefined,
      reason: "reason" in ending ? ending.reason : undefined,
      next: "next" in ending ? ending.next : undefined,
      branch: "branch" in ending ? ending.branch : undefined,
    },
    text: textOf(landing, pr, ending, plan).filter(Boolean).join("\n"),
  };
};
