import type { GitHub } from "../api/client.ts";
import { isPlanRefusal } from "../api/failures.ts";
import { ConditionalReader } from "../api/polled.ts";
import * as is from "../api/shape.ts";
import { encodePath } from "../api/target.ts";
import type { ProtectionNode, RuleNode } from "./wire.ts";

// A branch's rules as the REST API shows them, put in GraphQL's words. Each read gives undefined if it is refused.

const RequiredChecks = {
  contexts: is.optional(is.array(is.string)),
  checks: is.optional(is.array(is.object({ context: is.string, app_id: is.nullish(is.number) }))),
};

const Branch = is.object({
  protected: is.boolean,
  protection: is.optional(
    is.object({
      enabled: is.optional(is.boolean),
      required_status_checks: is.nullish(is.object({ ...RequiredChecks, enforcement_level: is.optional(is.string) })),
    }),
  ),
});

const Switch = is.nullish(is.object({ enabled: is.boolean }));

const Protection = is.object({
  required_status_checks: is.nullish(is.object({ ...RequiredChecks, strict: is.optional(is.boolean) })),
  required_pull_request_reviews: is.nullish(
    is.object({
      required_approving_review_count: is.optional(is.number),
      require_code_owner_reviews: is.optional(is.boolean),
      require_last_push_approval: is.optional(is.boolean),
    }),
  ),
  required_conversation_resolution: Switch,
  required_linear_history: Switch,
  required_signatures: Switch,
  lock_branch: Switch,
});

const Rule = is.object({
  type: is.string,
  ruleset_id: is.optional(is.number),
  parameters: is.nullish(
    is.object({
      required_status_checks: is.optional(
        is.array(is.object({ context: is.string, integration_id: is.nullish(is.number) })),
      ),
      strict_required_status_checks_policy: is.optional(is.boolean),
      allowed_merge_methods: is.nullish(is.array(is.string)),
      required_approving_review_count: is.optional(is.number),
      require_code_owner_review: is.optional(is.boolean),
      require_last_push_approval: is.optional(is.boolean),
      required_review_thread_resolution: is.optional(is.boolean),
    }),
  ),
});

const protectionNode = (protection: is.Infer<typeof Protection>): ProtectionNode => {
  const { required_status_checks: required, required_pull_request_reviews: reviews } = protection;
  const checks = required?.checks?.length
    ? required.checks
    : (required?.contexts ?? []).map((context) => ({ context, app_id: null }));
  return {
    // An `app_id` of -1 stands for any App.
    requiredStatusChecks: checks.map(({ context, app_id: id }) => ({
      context,
      app: id && id > 0 ? { databaseId: id } : null,
    })),
    requiresStrictStatusChecks: required?.strict === true,
    requiredApprovingReviewCount: reviews?.required_approving_review_count ?? 0,
    requiresCodeOwnerReviews: reviews?.require_code_owner_reviews === true,
    requireLastPushApproval: reviews?.require_last_push_approval === true,
    requiresConversationResolution: protection.required_conversation_resolution?.enabled === true,
    requiresLinearHistory: protection.required_linear_history?.enabled === true,
    requiresSignatures: protection.required_signatures?.enabled === true,
    lockBranch: protection.lock_branch?.enabled === true,
  };
};

const ruleNode = ({ type, parameters }: is.Infer<typeof Rule>): RuleNode => ({
  type: type.toUpperCase(),
  parameters: {
    requiredStatusChecks: (parameters?.required_status_checks ?? []).map(({ context, integration_id }) => ({
      context,
      integrationId: integration_id ?? null,
    })),
    strictRequiredStatusChecksPolicy: parameters?.strict_required_status_checks_policy === true,
    allowedMergeMethods: parameters?.allowed_merge_methods?.map((method) => method.toUpperCase()) ?? null,
    requiredApprovingReviewCount: parameters?.required_approving_review_count ?? 0,
    requireCodeOwnerReview: parameters?.require_code_owner_review === true,
    requireLastPushApproval: parameters?.require_last_push_approval === true,
    requiredReviewThreadResolution: parameters?.required_review_thread_resolution === true,
  },
});

/** A wait reads the same rules again and again, and an unchanged answer costs no quota. */
const polledBy = (github: GitHub): ConditionalReader =>
  github.remembered("rules read through REST", () => new ConditionalReader());

/** Classic protection: in full if the token may read it, and else the required checks, which anyone may. */
export const readProtection = async (
  github: GitHub,
  repo: string,
  branch: string,
): Promise<ProtectionNode | undefined> => {
  const path = `/repos/${repo}/branches/${encodePath(branch)}`;
  const summary = await polledBy(github).read(github, path, Branch);
  if (summary.status === "refused") return undefined;
  const [{ protected: isProtected = false, protection } = {}] = summary.pages;
  // `protected` is also true of a branch that has only rulesets.
  if (!isProtected || protection?.enabled === false) return undefined;

  const refused = github.remembered("protection that was refused", () => new Set<string>());
  const whole = refused.has(path) ? undefined : await polledBy(github).read(github, `${path}/protection`, Protection);
  if (whole?.status === "read") return whole.pages.map(protectionNode)[0];
  refused.add(path);
  const checks = protection?.required_status_checks;
  return protectionNode({ required_status_checks: checks?.enforcement_level === "off" ? null : (checks ?? null) });
};

const rulesPath = (repo: string, branch: string): string =>
  `/repos/${repo}/rules/branches/${encodePath(branch)}?per_page=100`;

/** The rules of every active ruleset that covers the branch. A plan without rulesets has none. */
export const readRulesets = async (github: GitHub, repo: string, branch: string): Promise<RuleNode[] | undefined> => {
  const poll = await polledBy(github).read(github, rulesPath(repo, branch), is.array(Rule));
  if (poll.status === "read") return poll.pages.flat().map(ruleNode);
  return isPlanRefusal(poll.error.message) ? [] : undefined;
};

const Ruleset = is.object({ current_user_can_bypass: is.nullish(is.string) });

/** Whether a ruleset asks for code owners' reviews, and GitHub says that this token can never bypass it. */
export const areCodeOwnersEnforced = async (github: GitHub, repo: string, branch: string): Promise<boolean> => {
  const rules = await polledBy(github).read(github, rulesPath(repo, branch), is.array(Rule));
  if (rules.status === "refused") return false;
  for (const { parameters, ruleset_id: id } of rules.pages.flat()) {
    if (!parameters?.require_code_owner_review || id === undefined) continue;
    const ruleset = await polledBy(github).read(github, `/repos/${repo}/rulesets/${id}`, Ruleset);
    if (ruleset.status === "read" && ruleset.pages[0]?.current_user_can_bypass === "never") return true;
  }
  return false;
};
