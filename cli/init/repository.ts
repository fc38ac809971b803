import { JouetError } from "../../runtime/errors.ts";
import type { GitHub } from "../../runtime/github/client.ts";
import { connectionOf } from "../../runtime/github/connection.ts";
import { graphqlFailure } from "../../runtime/github/failures.ts";
import { type Fragments, type Looked, type Lookup, lookUp } from "../../runtime/github/pr/batch.ts";
import { prFragments } from "../../runtime/github/pr/fragments.ts";
import { type Rules, rulesOf } from "../../runtime/github/pr/rules.ts";
import { nodesOf, type PrNode } from "../../runtime/github/pr/wire.ts";
import * as is from "../../runtime/github/shape.ts";
import { splitRepo } from "../../runtime/github/target.ts";

/** What GitHub says of a repository that decides how its PRs can land. */
export interface Repository {
  name: string;
  isPrivate: boolean;
  hasLabel: boolean;
  defaultBranch: string;
  /** This and the next two are the default branch's. */
  rules: Rules;
  hasMergeQueue: boolean;
  requiresUpToDate: boolean;
}

const Protection = is.nullable(
  is.object({ requiresLinearHistory: is.boolean, requiresStrictStatusChecks: is.optional(is.boolean) }),
);

const Rule = is.object({
  type: is.string,
  parameters: is.nullable(is.object({ strictRequiredStatusChecksPolicy: is.optional(is.boolean) })),
});

const RepositoryNode = is.object({
  nameWithOwner: is.string,
  isPrivate: is.boolean,
  mergeQueue: is.nullish(is.object({})),
  defaultBranchRef: is.nullable(
    is.object({
      name: is.string,
      branchProtectionRule: Protection,
      refUpdateRule: Protection,
      rules: is.nullish(connectionOf(Rule)),
    }),
  ),
});

/** An empty repository has no branch yet, and this is GitHub's name for the first. */
const FIRST_BRANCH = "main";

const FRAGMENTS: Fragments = (optional) => ({
  ...prFragments(false)(optional),
  repository: `on Repository{
    nameWithOwner isPrivate squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    ${optional("mergeQueue", "mergeQueue{id}")}
    defaultBranchRef{
      name
      branchProtectionRule{requiresStrictStatusChecks requiresLinearHistory}
      refUpdateRule{requiresLinearHistory}
      ${optional(
        "rules",
        "rules(first:100){nodes{...rule parameters{... on RequiredStatusChecksParameters{strictRequiredStatusChecksPolicy}}}}",
      )}
    }
  }`,
});

const lookupOf = (repo: string): Lookup => {
  const { owner, name } = splitRepo(repo);
  return {
    variables: { o: ["String!", owner], r: ["String!", name] },
    select: (at) => `repository(owner:$o${at},name:$r${at}){...repository}`,
  };
};

/** A refusal of the rules alone is no failure: only an admin may read some, and a plan may have none. */
const nodeIn = (answer: Looked<unknown> | undefined, repo: string): is.Infer<typeof RepositoryNode> => {
  const { value, forbidden = [] } = answer ?? {};
  if (!value && forbidden.length > 0) throw graphqlFailure(forbidden);
  if (!value) throw new JouetError("not_found", `${repo} was not found, or is private and hidden from this token`);
  if (forbidden.some(({ path }) => path.at(-1) === "defaultBranchRef"))
    throw new JouetError("remote", `the token needs \`contents: read\` to see the branches of ${repo}`);
  return is.checked(RepositoryNode, value, `the query for ${repo}`);
};

export const readRepository = async (github: GitHub, repo: string, label: string): Promise<Repository> => {
  const [answer] = await lookUp(github, [lookupOf(repo)], FRAGMENTS);
  const node = nodeIn(answer, repo);
  const branch = node.defaultBranchRef;
  // A token that may not read labels is told to create it, which does no harm.
  const { status } = await github.get(`/repos/${node.nameWithOwner}/labels/${encodeURIComponent(label)}`);
  return {
    name: node.nameWithOwner,
    isPrivate: node.isPrivate,
    hasLabel: status === 200,
    defaultBranch: branch?.name ?? FIRST_BRANCH,
    rules: rulesOf({
      baseRef: { ...branch, refUpdateRule: branch?.refUpdateRule ?? branch?.branchProtectionRule },
      repository: node,
    } as unknown as PrNode),
    hasMergeQueue: Boolean(node.mergeQueue),
    requiresUpToDate:
      branch?.branchProtectionRule?.requiresStrictStatusChecks === true ||
      nodesOf(branch?.rules).some(({ parameters }) => parameters?.strictRequiredStatusChecksPolicy),
  };
};
