import { shortDigest } from "../../../runtime/base/text/digest.ts";
import { connectionOf, nodesOf } from "../../../runtime/github/api/connection.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import { inRepository, prFragments } from "../../../runtime/github/pr/fragments.ts";
import type { BatchedQuery, BatchedReader } from "../../github/batched.ts";
import type { Permissions } from "../../github/repo.ts";
import type { OpenPr } from "./open-prs.ts";

// Neither cheaper way of finding a change will do. A PR's `updatedAt` ignores checks, resolved threads, the base and its
// rules. An ETag is good for one token only, and an App's tokens last an hour.

export interface FingerprintedPr extends OpenPr {
  /** A digest of what a verdict is made from. */
  fingerprint: string;
  /** Whether a list was too long for one page, so that the fingerprint may miss a change. */
  isPartial: boolean;
}

export const PR_READS: Permissions = { checks: "read", contents: "read", pull_requests: "read", statuses: "read" };

const PR = `on PullRequest{
  title updatedAt isDraft baseRefName headRefOid mergeable mergeStateStatus reviewDecision autoMergeRequest{enabledAt}
  labels(first:100){nodes{name}}
  latestOpinionatedReviews(first:100,writersOnly:true){nodes{state}}
  reviewThreads(first:100){...threads}
  baseRef{...branchRules}
}`;

export const CHECK_COUNTS =
  "statusCheckRollup{contexts(first:1){checkRunCountsByState{state count} statusContextCountsByState{state count}}}";

const HEAD = `on Commit{
  checkSuites(first:100){pageInfo{hasNextPage endCursor} nodes{app{databaseId} status conclusion updatedAt}}
  ${CHECK_COUNTS}
}`;

const Counts = is.nullish(is.array(is.object({ state: is.string, count: is.number })));
const Suite = is.object({ app: is.nullable(is.object({ databaseId: is.nullable(is.number) })) });
const Head = is.object({
  checkSuites: is.nullish(connectionOf(Suite)),
  statusCheckRollup: is.nullish(
    is.object({ contexts: is.object({ checkRunCountsByState: Counts, statusContextCountsByState: Counts }) }),
  ),
});
const Answer = is.object({
  pullRequest: is.nullable(is.object({ labels: is.nullable(connectionOf(is.object({ name: is.string }))) })),
  head: is.nullable(Head),
});

const QUERY: BatchedQuery<OpenPr, is.Infer<typeof Answer>> = {
  // GitHub charges a point for a hundred lists, rounded. A PR has six, so this is the most that costs one point.
  size: 24,
  lookup: ({ repo, number, head }) =>
    inRepository(
      repo.name,
      { n: ["Int!", number], h: ["String!", head] },
      (at) => `squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
        pullRequest(number:$n${at}){...swept} head:object(expression:$h${at}){...sweptHead}`,
    ),
  fragments: (optional) => ({ ...prFragments(false)(optional), swept: PR, sweptHead: HEAD }),
  shape: Answer,
};

/** A landing's own report is a neutral check in our App's suite, and must not count as a change to the PR. */
const checksOf = (head: is.Infer<typeof Head> | null, appId: number | undefined): unknown => {
  const { checkRunCountsByState: runs, statusContextCountsByState: statuses } = head?.statusCheckRollup?.contexts ?? {};
  return [
    nodesOf(head?.checkSuites).filter(({ app }) => appId === undefined || app?.databaseId !== appId),
    [runs, statuses].map((counts) => (counts ?? []).filter(({ state, count }) => count > 0 && state !== "NEUTRAL")),
  ];
};

/** Gives the PRs with their labels and fingerprints, less those that could not be read. */
export const fingerprintPrs = async (
  reader: BatchedReader,
  prs: OpenPr[],
  appId: number | undefined,
): Promise<FingerprintedPr[]> =>
  [...(await reader.read(prs, QUERY))].flatMap(([pr, answer]) => {
    if (!answer?.pullRequest) return [];
    return {
      ...pr,
      facts: { ...pr.facts, labels: nodesOf(answer.pullRequest.labels).map(({ name }) => name) },
      fingerprint: shortDigest(JSON.stringify({ ...answer, head: checksOf(answer.head, appId) })),
      isPartial: JSON.stringify(answer).includes('"hasNextPage":true'),
    };
  });
