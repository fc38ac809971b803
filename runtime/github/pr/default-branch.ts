import { JouetError } from "../../base/errors.ts";
import type { GitHub } from "../api/client.ts";
import { graphqlFailure, isPlanRefusal } from "../api/failures.ts";
import * as is from "../api/shape.ts";
import { type Fragments, type LookupResult, lookUp } from "./batch.ts";
import { inRepository, prFragments } from "./fragments.ts";
import { completeRules } from "./hidden-rules.ts";
import { type Rules, rulesOf } from "./rules.ts";
import { SHAPES } from "./wire.ts";

export interface BranchRules extends Rules {
  branch: string;
  hasMergeQueue: boolean;
  /** Whether it has classic protection of which this token is shown only the required checks. */
  isPartlyHidden: boolean;
  /** GitHub's words, if no source would show this token the rulesets. */
  rulesetRefusal: string | undefined;
}

export interface DefaultBranch {
  /** `owner/name`, as GitHub spells it now. */
  repo: string;
  isPrivate: boolean;
  rules: BranchRules;
}

/** An empty repository has no branch yet, and this is GitHub's name for the first. */
const FIRST_BRANCH = "main";

const FRAGMENTS: Fragments = (optional) => ({
  ...prFragments(false)(optional),
  repository: `on Repository{
    nameWithOwner isPrivate squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    ${optional("mergeQueue", "mergeQueue{id}")}
    defaultBranchRef{name} baseRef:defaultBranchRef{...branchRules}
  }`,
});

const RepositoryNode = is.object({
  nameWithOwner: is.string,
  isPrivate: is.boolean,
  squashMergeAllowed: is.boolean,
  mergeCommitAllowed: is.boolean,
  rebaseMergeAllowed: is.boolean,
  mergeQueue: is.nullish(is.object({})),
  defaultBranchRef: is.nullable(is.object({ name: is.string })),
  baseRef: is.nullable(SHAPES.BaseRef),
});

/** A refusal of the rules alone is no failure: only an admin may read some, and a plan may have none. */
const nodeIn = (answer: LookupResult<unknown> | undefined, repo: string): is.Infer<typeof RepositoryNode> => {
  const { value, forbidden = [] } = answer ?? {};
  if (!value && forbidden.length > 0) throw graphqlFailure(forbidden);
  if (!value) throw new JouetError("not_found", `${repo} was not found, or is private and hidden from this token`);
  if (forbidden.some(({ path }) => path.at(-1) === "defaultBranchRef"))
    throw new JouetError("remote", `the token needs \`contents: read\` to see the branches of ${repo}`);
  const node = is.checked(RepositoryNode, value, `the query for ${repo}`);
  if (node.defaultBranchRef && !node.baseRef) throw graphqlFailure(forbidden);
  return node;
};

/** A repository's default branch with its rules, read as landing reads a PR's base. It needs no PR. */
export const readDefaultBranch = async (github: GitHub, repo: string): Promise<DefaultBranch> => {
  const [answer] = await lookUp(github, [inRepository(repo, {}, () => "...repository")], FRAGMENTS);
  const node = nodeIn(answer, repo);
  const { nameWithOwner, isPrivate, baseRef: ref } = node;
  const branch = node.defaultBranchRef?.name ?? FIRST_BRANCH;
  const refusals = answer?.forbidden ?? [];
  // Only a PR says whether the viewer can bypass the rules. Assuming that it can makes us ask every source.
  const baseRef = ref && (await completeRules(github, nameWithOwner, branch, { ref, refusals, canBypass: true }));
  const rules = rulesOf({ baseRef, repository: node });
  const refusal = refusals.find(({ path, message }) => path.includes("rules") && !isPlanRefusal(message));
  return {
    repo: nameWithOwner,
    isPrivate,
    rules: {
      ...rules,
      branch,
      // No rule shows a queue that classic protection requires.
      hasMergeQueue: rules.needsQueue || Boolean(node.mergeQueue),
      isPartlyHidden: !ref?.refUpdateRule && !ref?.branchProtectionRule && Boolean(baseRef?.branchProtectionRule),
      rulesetRefusal: baseRef?.rules ? undefined : refusal?.message,
    },
  };
};
