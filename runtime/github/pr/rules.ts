import { type BaseRefNode, nodesOf, type PrNode, type RuleNode } from "./wire.ts";

export const METHODS = ["squash", "merge", "rebase"] as const;
export type MergeMethod = (typeof METHODS)[number];

export interface RequiredCheck {
  name: string;
  /** Set where only one App's check will do. */
  appId?: number | undefined;
}

/**
 * What classic protection and rulesets together ask of a base branch. A rule counts if any source shows it, whether or
 * not GitHub would enforce it on this token.
 */
export interface Rules {
  required: RequiredCheck[];
  methods: MergeMethod[];
  /** How many approvals a PR needs. */
  approvals: number;
  needsCodeOwners: boolean;
  /** Whether the head must hold the base's newest commit. */
  needsUpToDate: boolean;
  /** Whether there is classic protection that may ask for that, of which this token is not shown enough to tell. */
  mayHideUpToDate: boolean;
  /** Whether review threads must be resolved before a merge. */
  needsResolvedThreads: boolean;
  needsQueue: boolean;
  /** Whether a ruleset names workflows that must pass. */
  needsWorkflows: boolean;
  isLocked: boolean;
  /** Whether it is kept as a branch to merge into. Rules on commits and names, which often cover every branch, do not say so. */
  isProtected: boolean;
  /** Whether there is a rule that only GitHub can judge, such as one on deployments or signatures. */
  hasOpaqueRule: boolean;
  /** The rules that can hold up a merge, by name. */
  active: string[];
}

/** These guard other things than a merge. */
const UNRELATED = /^(CREATION|DELETION|NON_FAST_FORWARD|TAG.*)$/;

const ABOUT_COMMITS =
  /^(CREATION|NON_FAST_FORWARD|REQUIRED_(SIGNATURES|LINEAR_HISTORY)|COPILOT_.*|(MAX_)?FILE_.*|.*_PATTERN)$/;

/** The rules that we compare with the PR ourselves. */
const COMPARED =
  /^(PULL_REQUEST|MERGE_QUEUE|LOCK_BRANCH|REQUIRED_(STATUS_CHECKS|LINEAR_HISTORY|REVIEW_THREAD_RESOLUTION))$/;

/** Both views of classic protection, put as a ruleset would put them. */
const classicRules = (baseRef: BaseRefNode | null | undefined): RuleNode[] => {
  const [enforced, whole] = [baseRef?.refUpdateRule, baseRef?.branchProtectionRule];
  const either = (name: "requiresConversationResolution" | "requiresLinearHistory" | "requiresSignatures"): boolean =>
    Boolean(enforced?.[name] || whole?.[name]);
  // The full view keeps the settings of a section that has been switched off.
  const reviews = whole?.requiresApprovingReviews === false ? undefined : whole;
  const checks = whole?.requiresStatusChecks === false ? undefined : whole;
  const requiredStatusChecks = [
    ...(checks?.requiredStatusChecks ?? []).map(({ context, app }) => ({
      context,
      integrationId: app?.databaseId ?? null,
    })),
    ...(enforced?.requiredStatusCheckContexts ?? []).flatMap((context) => (context ? { context } : [])),
  ];
  const flags = {
    REQUIRED_REVIEW_THREAD_RESOLUTION: either("requiresConversationResolution"),
    REQUIRED_LINEAR_HISTORY: either("requiresLinearHistory"),
    REQUIRED_SIGNATURES: either("requiresSignatures"),
    REQUIRED_DEPLOYMENTS: whole?.requiresDeployments,
    LOCK_BRANCH: whole?.lockBranch,
  };
  return [
    {
      type: "REQUIRED_STATUS_CHECKS",
      parameters: {
        requiredStatusChecks,
        strictRequiredStatusChecksPolicy: checks?.requiresStrictStatusChecks === true,
      },
    },
    {
      type: "PULL_REQUEST",
      parameters: {
        requiredApprovingReviewCount: Math.max(
          enforced?.requiredApprovingReviewCount ?? 0,
          reviews?.requiredApprovingReviewCount ?? 0,
        ),
        requireCodeOwnerReview: Boolean(enforced?.requiresCodeOwnerReviews || reviews?.requiresCodeOwnerReviews),
        requireLastPushApproval: reviews?.requireLastPushApproval === true,
      },
    },
    ...Object.entries(flags).flatMap(([type, isOn]) => (isOn ? { type } : [])),
  ];
};

const hasType = (rules: RuleNode[], wanted: string): boolean => rules.some(({ type }) => type === wanted);

const describeClassic = (rules: RuleNode[]): string => {
  const parts = Object.entries({
    "required status checks": rules.some(({ parameters }) => parameters?.requiredStatusChecks?.length),
    "required reviews": rules.some(({ parameters }) => parameters?.requiredApprovingReviewCount),
    "code owner reviews": rules.some(({ parameters }) => parameters?.requireCodeOwnerReview),
    "conversation resolution": hasType(rules, "REQUIRED_REVIEW_THREAD_RESOLUTION"),
    "linear history": hasType(rules, "REQUIRED_LINEAR_HISTORY"),
    "signed commits": hasType(rules, "REQUIRED_SIGNATURES"),
    "required deployments": hasType(rules, "REQUIRED_DEPLOYMENTS"),
    "locked branch": hasType(rules, "LOCK_BRANCH"),
  }).flatMap(([name, isOn]) => (isOn ? name : []));
  return `branch protection${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
};

export const rulesOf = (node: Pick<PrNode, "baseRef" | "repository" | "viewerCanMergeAsAdmin">): Rules => {
  const { baseRef, repository } = node;
  const hasClassic = Boolean(baseRef?.refUpdateRule || baseRef?.branchProtectionRule);
  const classic = hasClassic ? classicRules(baseRef) : [];
  const ofRulesets = nodesOf(baseRef?.rules);
  const rules = [...classic, ...ofRulesets];
  const parameters = rules.flatMap((rule) => rule.parameters ?? []);

  const enabled = {
    squash: repository.squashMergeAllowed,
    merge: !hasType(rules, "REQUIRED_LINEAR_HISTORY") && repository.mergeCommitAllowed,
    rebase: repository.rebaseMergeAllowed,
  };
  const isAllowed = (method: MergeMethod): boolean =>
    enabled[method] !== false &&
    parameters.every(({ allowedMergeMethods }) => allowedMergeMethods?.includes(method.toUpperCase()) ?? true);

  return {
    required: parameters
      .flatMap(({ requiredStatusChecks = [] }) => requiredStatusChecks)
      .map(({ context, integrationId }) => ({ name: context, appId: integrationId ?? undefined })),
    methods: METHODS.filter(isAllowed),
    approvals: Math.max(
      0,
      ...parameters.map((each) => each.requiredApprovingReviewCount || (each.requireLastPushApproval ? 1 : 0)),
    ),
    needsCodeOwners: parameters.some(({ requireCodeOwnerReview }) => requireCodeOwnerReview),
    // GitHub says that the setting does nothing without a required check. An exempt viewer cannot see whether it does.
    needsUpToDate: parameters.some(
      (each) =>
        each.strictRequiredStatusChecksPolicy && (each.requiredStatusChecks?.length || node.viewerCanMergeAsAdmin),
    ),
    mayHideUpToDate:
      !baseRef?.branchProtectionRule && Boolean(baseRef?.refUpdateRule?.requiredStatusCheckContexts?.length),
    needsResolvedThreads:
      hasType(rules, "REQUIRED_REVIEW_THREAD_RESOLUTION") ||
      parameters.some(({ requiredReviewThreadResolution }) => requiredReviewThreadResolution),
    needsQueue: hasType(rules, "MERGE_QUEUE"),
    needsWorkflows: hasType(rules, "WORKFLOWS") || hasType(rules, "REQUIRED_WORKFLOW_STATUS_CHECKS"),
    isLocked: hasType(rules, "LOCK_BRANCH"),
    isProtected: hasClassic || ofRulesets.some(({ type }) => !ABOUT_COMMITS.test(type)),
    hasOpaqueRule: rules.some(({ type }) => !COMPARED.test(type) && !UNRELATED.test(type)),
    active: [
      ...(hasClassic ? [describeClassic(classic)] : []),
      ...new Set(
        ofRulesets
          .filter(({ type }) => !UNRELATED.test(type))
          .map(({ type }) => type.toLowerCase().replaceAll("_", " ")),
      ),
    ],
  };
};
