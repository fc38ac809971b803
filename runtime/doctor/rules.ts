import { JouetError } from "../base/errors.ts";
import { plural } from "../base/text/words.ts";
import type { GitHub } from "../github/api/client.ts";
import { type BranchRules, readDefaultBranch } from "../github/pr/default-branch.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";

/** The default branch's rules. It throws if the token cannot see them all, since checks on a part would mislead. */
export const readRules = async (github: GitHub, repo: string): Promise<BranchRules> => {
  const { rules } = await readDefaultBranch(github, repo);
  if (rules.rulesetRefusal === undefined) return rules;
  throw new JouetError("remote", `the token may not read the rulesets of ${rules.branch}: ${rules.rulesetRefusal}`, {
    hint: "give it `contents: read`",
  });
};

export const checkRules = ({ branch, active, approvals, isLocked, isPartlyHidden }: BranchRules): Finding => {
  if (isLocked)
    return failure(
      "rules",
      `${branch} is locked, so nothing can be merged into it`,
      "unlock it in its branch protection",
    );
  if (active.length === 0) return ok("rules", `this token sees no rules on ${branch}`);
  const seen = `${branch} has ${active.join(", ")}${approvals > 0 ? `; a PR needs ${plural(approvals, "approval")}` : ""}`;
  if (!isPartlyHidden) return ok("rules", seen);
  return warning(
    "rules",
    `${seen}; this token is shown only part of that protection, so landing cannot check its required reviews`,
    "move the protection to a ruleset, which every token can read, or land with a token that cannot bypass it",
  );
};

/** The rule is a fair choice, so this is no warning. */
export const checkUpToDateCost = ({ branch, needsUpToDate, hasMergeQueue }: BranchRules): Finding[] => {
  const message = `${branch} takes only up-to-date PRs, so ten PRs take ten rounds of CI. With that rule off, \`joue queue\` would test them together in one, and still leave ${branch} with a tree that passed`;
  return needsUpToDate && !hasMergeQueue ? [ok("rules", message)] : [];
};
