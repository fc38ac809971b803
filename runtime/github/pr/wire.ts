import type { Actor } from "../actor.ts";
import type { Parent } from "./parent.ts";

// GitHub's answers as they arrive. Recorded fixtures lack every field marked optional here.

export interface Connection<Node> {
  pageInfo?: { hasNextPage: boolean; endCursor: string | null };
  nodes?: (Node | null)[] | null;
}

export const nodesOf = <Node>(connection: Connection<Node> | null | undefined): Node[] =>
  connection?.nodes?.filter((node) => node !== null) ?? [];

export const nextCursor = (connection: Connection<unknown> | null | undefined): string | undefined =>
  (connection?.pageInfo?.hasNextPage && connection.pageInfo.endCursor) || undefined;

export interface SuiteNode {
  status?: string;
  conclusion?: string | null;
  createdAt?: string;
  app?: { slug: string; databaseId?: number | null } | null;
  branch?: { name: string } | null;
  workflowRun?: {
    databaseId?: number | null;
    url?: string;
    event: string;
    runNumber: number;
    runAttempt?: number;
    workflow: { id: string; databaseId?: number | null; name?: string };
  } | null;
}

export type ContextNode =
  | {
      name: string;
      status?: string;
      conclusion?: string | null;
      databaseId?: number | null;
      detailsUrl?: string | null;
      startedAt?: string | null;
      completedAt?: string | null;
      checkSuite?: SuiteNode | null;
    }
  | { context: string; state: string; targetUrl?: string | null; createdAt?: string };

type StateCounts = { state: string; count: number }[] | null;

export interface RollupNode {
  id: string;
  commit?: { oid: string } | null;
  contexts: Connection<ContextNode> & { checkRunCountsByState?: StateCounts; statusContextCountsByState?: StateCounts };
}

export interface CommitNode {
  id?: string;
  oid?: string;
  committedDate: string;
  statusCheckRollup: RollupNode | null;
  checkSuites?: Connection<SuiteNode> | null;
}

export interface RuleNode {
  type: string;
  parameters?: {
    requiredStatusChecks?: { context: string; integrationId: number | null }[];
    allowedMergeMethods?: string[] | null;
    requiredReviewThreadResolution?: boolean;
  } | null;
}

export interface ProtectionNode {
  requiredStatusCheckContexts: (string | null)[] | null;
  requiredApprovingReviewCount: number | null;
  requiresCodeOwnerReviews: boolean;
  requiresConversationResolution: boolean;
  requiresLinearHistory: boolean;
  requiresSignatures: boolean;
}

export interface PrNode {
  id: string;
  number: number;
  title: string;
  url: string;
  state: string;
  isDraft: boolean;
  baseRefName: string;
  headRefName: string;
  headRefOid: string;
  mergeable: string;
  mergeStateStatus: string;
  repository: {
    nameWithOwner: string;
    defaultBranchRef?: { name: string } | null;
    squashMergeAllowed?: boolean;
    mergeCommitAllowed?: boolean;
    rebaseMergeAllowed?: boolean;
  };
  reviewThreads: Connection<{ isResolved: boolean }>;
  timelineItems: Connection<{ createdAt: string }>;
  commits: Connection<{ commit: CommitNode }>;
  reviewDecision?: string | null;
  autoMergeRequest?: object | null;

  author?: Actor;
  createdAt?: string;
  updatedAt?: string;
  lastEditedAt?: string | null;
  /** Changes of draft state and base, and reopenings, oldest first. */
  changes?: Connection<{ __typename: string; createdAt: string }> | null;
  lastLabel?: Connection<{ createdAt: string }> | null;
  additions?: number;
  deletions?: number;
  isCrossRepository?: boolean;
  headRepository?: { nameWithOwner: string } | null;
  mergeCommit?: { oid: string } | null;
  labels?: Connection<{ name: string }> | null;
  reviewRequests?: Connection<{ requestedReviewer: Partial<Actor> }> | null;
  latestOpinionatedReviews?: Connection<{ state: string }> | null;
  baseRef?: { refUpdateRule?: ProtectionNode | null; rules?: Connection<RuleNode> | null } | null;
  isMergeQueueEnabled?: boolean;
  isInMergeQueue?: boolean;
  ejections?: Connection<{ createdAt: string; reason: string | null; beforeCommit: { oid: string } | null }>;
  stackEntry?: { position: number } | null;
  stack?: { entries: Connection<{ position: number; pullRequest: { number: number; state: string } | null }> } | null;
}

/** A PR's node, with what was found out while reading it. */
export interface Reading {
  node: PrNode;
  /** The commit whose checks are read, once the answer is known to be about it. */
  commit: CommitNode | undefined;
  /** The permissions whose lack left holes in the answer. */
  lacking: Set<string>;
  /** When the head was pushed, where that had to be asked. */
  pushedAt?: string | undefined;
  parent?: Parent | undefined;
}
