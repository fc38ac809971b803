import { nodesOf, type PrNode, type ProtectionNode } from "./wire.ts";

export const METHODS = ["squash", "merge", "rebase"] as const;
export type Method = (typeof METHODS)[number];

export interface RequiredCheck {
  name: string;
  /** Set where only one App's check will do. */
  appId?: number | undefined;
}

/** What classic protection and rulesets together ask of a base branch, as far as someone without admin rights sees. */
export interface Rules {
  required: RequiredCheck[];
  methods: Method[];
  /** Whether review threads must be resolved before a merge. */
  needsResolvedThreads: boolean;
  /** Whether it is kept as a branch to merge into. Rules on commits and names, which often cover every branch, do not say so. */
  isProtected: boolean;
  /** The rules that can hold up a merge, by name. */
  active: string[];
}

/** These guard other things than a merge. */
const UNRELATED = /^(CREATION|DELETION|NON_FAST_FORWARD|TAG.*)$/;

const ABOUT_COMMITS = /^(CREATION|NON_FAST_FORWARD|REQUIRED_SIGNATURES|COPILOT_.*|(MAX_)?FILE_.*|.*_PATTERN)$/;

const classicRules = (protection: ProtectionNode | null | undefined): string[] => {
  if (!protection) return [];
  const parts = Object.entries({
    "required status checks": protection.requiredStatusCheckContexts?.length,
    "required reviews": protection.requiredApprovingReviewCount,
    "code owner reviews": protection.requiresCodeOwnerReviews,
    "conversation resolution": protection.requiresConversationResolution,
    "linear history": protection.requiresLinearHistory,
    "signed commits": protection.requiresSignatures,
  }).flatMap(([name, isOn]) => (isOn ? name : []));
  return [`branch protection${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`];
};

export const rulesOf = ({ baseRef, repository }: PrNode): Rules => {
  const protection = baseRef?.refUpdateRule;
  const rules = nodesOf(baseRef?.rules);

  const isLinear = protection?.requiresLinearHistory || rules.some(({ type }) => type === "REQUIRED_LINEAR_HISTORY");
  const enabled = {
    squash: repository.squashMergeAllowed,
    merge: !isLinear && repository.mergeCommitAllowed,
    rebase: repository.rebaseMergeAllowed,
  };
  const isAllowed = (method: Method): boolean =>
    enabled[method] !== false &&
    rules.every(({ parameters }) => parameters?.allowedMergeMethods?.includes(method.toUpperCase()) ?? true);

  return {
    required: [
      ...(protection?.requiredStatusCheckContexts ?? []).flatMap((name) => (name ? { name } : [])),
      ...rules
        .flatMap(({ parameters }) => parameters?.requiredStatusChecks ?? [])
        .map(({ context, integrationId }) => ({ name: context, appId: integrationId ?? undefined })),
    ],
    methods: METHODS.filter(isAllowed),
    needsResolvedThreads:
      protection?.requiresConversationResolution === true ||
      rules.some(
        ({ type, parameters }) =>
          type === "REQUIRED_REVIEW_THREAD_RESOLUTION" || parameters?.requiredReviewThreadResolution,
      ),
    isProtected: Boolean(protection) || rules.some(({ type }) => !ABOUT_COMMITS.test(type)),
    active: [
      ...classicRules(protection),
      ...new Set(
        rules.filter(({ type }) => !UNRELATED.test(type)).map(({ type }) => type.toLowerCase().replaceAll("_", " ")),
      ),
    ],
  };
};
