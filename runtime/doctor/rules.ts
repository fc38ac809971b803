import { JouetError } from "../errors.ts";
import type { GitHub } from "../github/client.ts";
import { graphqlFailure, isPlanRefusal } from "../github/failures.ts";
import { type Fragments, type Lookup, lookUp } from "../github/pr/batch.ts";
import { prFragments } from "../github/pr/fragments.ts";
import { completeRules } from "../github/pr/hidden-rules.ts";
import { type Rules, rulesOf } from "../github/pr/rules.ts";
import { SHAPES } from "../github/pr/wire.ts";
import * as is from "../github/shape.ts";
import { splitRepo } from "../github/target.ts";
import { plural } from "../text/words.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";

export interface BranchRules extends Rules {
  branch: string;
  hasMergeQueue: boolean;
  /** Whether it has classic protection of which this token is shown only the required checks. */
  isPartlyHidden: boolean;
}

const FRAGMENTS: Fragments = (optional) => ({
  ...prFragments(false)(optional),
  repositoryRules: `on Repository{
    nameWithOwner squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    ${optional("mergeQueue", "mergeQueue{id}")} defaultBranchRef{name ...branchRules}
  }`,
});

const RepositoryNode = is.object({
  nameWithOwner: is.string,
  squashMergeAllowed: is.boolean,
  mergeCommitAllowed: is.boolean,
  rebaseMergeAllowed: is.boolean,
  mergeQueue: is.nullish(is.object({})),
  defaultBranchRef: SHAPES.BaseRef,
});

const lookupOf = (repo: string): Lookup => {
  const { owner, name } = splitRepo(repo);
  return {
    variables: { o: ["String!", owner], r: ["String!", name] },
    select: (at) => `repository(owner:$o${at},name:$r${at}){...repositoryRules}`,
  };
};

/** The default branch's rules, read as landing reads a PR's base. */
export const readRules = async (github: GitHub, repo: string, branch: string): Promise<BranchRules> => {
  const [answer] = await lookUp(github, [lookupOf(repo)], FRAGMENTS);
  const refusals = answer?.forbidden ?? [];
  if (refusals.length > 0 && !is.fits(RepositoryNode, answer?.value)) throw graphqlFailure(refusals);
  const { defaultBranchRef: ref, ...repository } = is.checked(
    RepositoryNode,
    answer?.value,
    `the query for the rules of ${branch}`,
  );
  // Only a PR says whether the viewer can bypass the rules. Taking it that it can has every source asked.
  const baseRef = await completeRules(github, repo, branch, { ref, refusals, canBypass: true });
  const refusal = refusals.find(({ path, message }) => path.includes("rules") && !isPlanRefusal(message));
  if (refusal && !baseRef.rules) {
    throw new JouetError("remote", `the token may not read the rulesets of ${branch}: ${refusal.message}`, {
      hint: "give it `contents: read`",
    });
  }
  const rules = rulesOf({ baseRef, repository });
  return {
    ...rules,
    branch,
    hasMergeQueue: rules.needsQueue || Boolean(repository.mergeQueue),
    isPartlyHidden: !ref.refUpdateRule && !ref.branchProtectionRule && Boolean(baseRef.branchProtectionRule),
  };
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
