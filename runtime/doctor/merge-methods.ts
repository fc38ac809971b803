import type { BranchRules } from "../github/pr/default-branch.ts";
import { type Finding, failure, ok, problemsOr } from "./finding.ts";
import type { MergeAutomation } from "./routine-use.ts";

/** Whether the default branch allows the method that each step and automation asks for. */
export const checkMergeMethods = (
  { branch, methods, hasMergeQueue }: BranchRules,
  landers: MergeAutomation[],
): Finding[] => {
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
