import type { GitHub } from "../github/client.ts";
import { lookUp } from "../github/pr/batch.ts";
import { prFragments } from "../github/pr/fragments.ts";
import { type Rules, rulesOf } from "../github/pr/rules.ts";
import type { PrNode } from "../github/pr/wire.ts";
import { splitRepo } from "../github/target.ts";
import { type Finding, failure, ok, problemsOr } from "./finding.ts";
import type { Lander } from "./routine-use.ts";

export type BranchRules = Rules & { branch: string; hasMergeQueue: boolean };

export const readRules = async (github: GitHub, repo: string, branch: string): Promise<BranchRules> => {
  const { owner, name } = splitRepo(repo);
  const [answer] = await lookUp<PrNode["repository"] & Pick<PrNode, "baseRef">>(
    github,
    [
      {
        variables: { o: ["String!", owner], r: ["String!", name] },
        select: () =>
          `repository(owner:$o0,name:$r0){squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed baseRef:defaultBranchRef{refUpdateRule{requiredStatusCheckContexts requiredApprovingReviewCount requiresLinearHistory} rules(first:100){nodes{...rule}}}}`,
      },
    ],
    prFragments(false),
  );
  const rules = rulesOf({ baseRef: answer?.value?.baseRef, repository: answer?.value } as PrNode);
  return { ...rules, branch, hasMergeQueue: rules.active.includes("merge queue") };
};

export const describeRules = ({ branch, active }: BranchRules): Finding[] => [
  ok("rules", active.length > 0 ? `${branch} has ${active.join(", ")}` : `this token sees no rules on ${branch}`),
];

export const checkMergeMethods = ({ branch, methods, hasMergeQueue }: BranchRules, landers: Lander[]): Finding[] => {
  const name = "merge-methods";
  if (hasMergeQueue) return [ok(name, `${branch} has a merge queue, which chooses the method`)];
  const [allowed] = methods;
  if (!allowed) {
    const fix = "enable a method in the repository's settings that the branch's rules also allow";
    return [failure(name, `the repository's settings and the rules of ${branch} leave no merge method`, fix)];
  }
  const allows = `${branch} allows ${methods.join(", ")}`;
  const problems = landers.flatMap(({ place, methods: wanted }) =>
    wanted
      .filter((method) => !methods.includes(method))
      .map((method) =>
        failure(
          name,
          `${place} merges by ${method}, but ${branch} allows only ${methods.join(" and ")}`,
          `give it \`--method ${allowed}\`, or allow ${method} on ${branch}`,
        ),
      ),
  );
  return problemsOr(
    problems,
    ok(name, methods.includes("squash") ? allows : `${allows}, so \`land\` needs \`--method ${allowed}\``),
  );
};
