import { PREFIX } from "../contents.ts";
import type { Observations, Situation } from "../situation.ts";
import type { Pr, Stage } from "../stage.ts";
import type { Client } from "../target.ts";

type Ruleset = NonNullable<Parameters<Client["rest"]["repos"]["createRepoRuleset"]>[0]>;
type Rule = NonNullable<Ruleset["rules"]>[number];

/** GitHub does not document the IDs of roles. This one is from people's reports. */
const ADMIN_ROLE_ID = 5;

const ONE_REVIEW: Rule = {
  type: "pull_request",
  parameters: {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  },
};

const requiredCheck = (context: string, upToDate: boolean): Rule => ({
  type: "required_status_checks",
  parameters: { required_status_checks: [{ context }], strict_required_status_checks_policy: upToDate },
});

export const addRuleset = async (stage: Stage, rule: Rule, admins?: "always" | "exempt"): Promise<void> => {
  await stage.target.admin.rest.repos.createRepoRuleset({
    ...stage.target.name,
    name: `${PREFIX}-${stage.id}`,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [`refs/heads/${stage.base}`], exclude: [] } },
    bypass_actors: admins ? [{ actor_type: "RepositoryRole", actor_id: ADMIN_ROLE_ID, bypass_mode: admins }] : [],
    rules: [rule],
  });
  await stage.target.pause();
};

/** Classic protection that asks for one review, and does not bind admins. */
const protect = async (stage: Stage, bypassedBy?: string): Promise<void> => {
  await stage.target.admin.rest.repos.updateBranchProtection({
    ...stage.target.name,
    branch: stage.base,
    enforce_admins: false,
    required_status_checks: null,
    restrictions: null,
    required_pull_request_reviews: {
      required_approving_review_count: 1,
      ...(bypassedBy && { bypass_pull_request_allowances: { users: [bypassedBy] } }),
    },
  });
  await stage.target.pause();
};

const RULE_FIELDS = {
  reviewDecision: "reviewDecision",
  refUpdateRule: "baseRef{refUpdateRule{requiredApprovingReviewCount}}",
  branchProtectionRule: "baseRef{branchProtectionRule{requiredApprovingReviewCount}}",
  rules: "baseRef{rules(first:10){nodes{type}}}",
};

/** Each in a query of its own, so that the refusal of one does not hide another. */
const readEach = async (
  stage: Stage,
  pr: Pr,
  queries: Record<string, string>,
  token?: string,
): Promise<Observations> => {
  const seen: Observations = {};
  await stage.mergeState(pr, token);
  for (const [name, query] of Object.entries(queries)) {
    const { fields, errors } = await stage.read(pr, query, token);
    seen[name] = errors.length > 0 ? { errors } : fields;
  }
  return seen;
};

/** Opens a green PR that nobody has reviewed, and has this token look at its rules and try to land it. */
const landUnreviewed = async (stage: Stage, token?: string): Promise<Observations> => {
  const pr = await stage.openPr();
  return { ...(await readEach(stage, pr, RULE_FIELDS, token)), ...(await stage.land(pr, { token })) };
};

const rulesetActor = (name: string, who: string, mode: "always" | "exempt"): Situation => ({
  name,
  question: `What is ${who} shown of a ruleset's required review, and is the PR held?`,
  needs: ["a plan with rules"],
  promised: { merged: false },
  async observe(stage) {
    await addRuleset(stage, ONE_REVIEW, mode);
    return landUnreviewed(stage);
  },
});

export const ruleSituations: Situation[] = [
  {
    name: "missing-check",
    question: "Does a required check that has not started hold the merge?",
    needs: ["a plan with rules"],
    promised: { merged: false },
    async observe(stage) {
      await addRuleset(stage, requiredCheck("never-starts", false));
      return stage.land(await stage.openPr());
    },
  },
  {
    name: "behind",
    question: "Is a PR held when its base has moved and must be merged in first?",
    needs: ["a plan with rules"],
    promised: { merged: false },
    async observe(stage) {
      const pr = await stage.openPr();
      await stage.addFile(stage.base, "newer.txt", "The base moved\n");
      await addRuleset(stage, requiredCheck("ci", true));
      return stage.land(pr);
    },
  },
  {
    name: "admin",
    question: "What is an admin shown of classic protection's required review, and is the PR held?",
    needs: ["a plan with rules"],
    promised: { merged: false },
    async observe(stage) {
      await protect(stage);
      return landUnreviewed(stage);
    },
  },
  {
    name: "classic-bypass",
    question: "What is a writer on classic protection's bypass list shown, and is the PR held?",
    needs: [
      "a plan with rules",
      "an organisation's repository",
      "JOUET_LIVE_SECOND_TOKEN, of a writer who is no admin",
    ],
    promised: { merged: false },
    async observe(stage) {
      await protect(stage, stage.facts.second?.login);
      return landUnreviewed(stage, stage.target.settings.secondToken);
    },
  },
  rulesetActor("ruleset-bypass", "a bypass actor", "always"),
  rulesetActor("ruleset-exempt", "an exempt actor", "exempt"),
  {
    name: "free-plan",
    question: "Where the plan has no rules, can the fields for rules, queues and stacks be read, and does a PR land?",
    needs: ["a private repository on the free plan"],
    promised: { merged: true },
    async observe(stage) {
      const pr = await stage.openPr();
      const queries = {
        ...RULE_FIELDS,
        queue: "isMergeQueueEnabled isInMergeQueue",
        stack: "stackEntry{position} stack{entries(first:1){nodes{position}}}",
      };
      return { ...(await readEach(stage, pr, queries)), ...(await stage.land(pr)) };
    },
  },
];
