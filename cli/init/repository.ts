import { JouetError } from "../../runtime/errors.ts";
import type { GitHub } from "../../runtime/github/client.ts";
import { graphqlFailure } from "../../runtime/github/failures.ts";
import { type Fragments, type Looked, type Lookup, lookUp } from "../../runtime/github/pr/batch.ts";
import { prFragments } from "../../runtime/github/pr/fragments.ts";
import { completeRules } from "../../runtime/github/pr/hidden-rules.ts";
import { type Rules, rulesOf } from "../../runtime/github/pr/rules.ts";
import { SHAPES } from "../../runtime/github/pr/wire.ts";
import * as is from "../../runtime/github/shape.ts";
import { splitRepo } from "../../runtime/github/target.ts";

/** What GitHub says of a repository that decides how its PRs can land. */
export interface Repository {
  name: string;
  isPrivate: boolean;
  hasLabel: boolean;
  defaultBranch: string;
  /** This and the next are the default branch's. */
  rules: Rules;
  hasMergeQueue: boolean;
}

const RepositoryNode = is.object({
  nameWithOwner: is.string,
  isPrivate: is.boolean,
  viewerPermission: is.nullable(is.string),
  squashMergeAllowed: is.boolean,
  mergeCommitAllowed: is.boolean,
  rebaseMergeAllowed: is.boolean,
  mergeQueue: is.nullish(is.object({})),
  defaultBranchRef: is.nullable(is.object({ name: is.string })),
  baseRef: is.nullable(SHAPES.BaseRef),
});

/** An empty repository has no branch yet, and this is GitHub's name for the first. */
const FIRST_BRANCH = "main";

const FRAGMENTS: Fragments = (optional) => ({
  ...prFragments(false)(optional),
  repository: `on Repository{
    nameWithOwner isPrivate viewerPermission squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    ${optional("mergeQueue", "mergeQueue{id}")}
    defaultBranchRef{name} baseRef:defaultBranchRef{...branchRules}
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
  const { nameWithOwner: name, baseRef: ref } = node;
  const defaultBranch = node.defaultBranchRef?.name ?? FIRST_BRANCH;
  const seen = { refusals: answer?.forbidden ?? [], canBypass: node.viewerPermission === "ADMIN" };
  const baseRef = ref && (await completeRules(github, name, defaultBranch, { ...seen, ref }));
  const rules = rulesOf({ baseRef, repository: node });
  // A token that may not read labels is told to create it, which does no harm.
  const { status } = await github.get(`/repos/${name}/labels/${encodeURIComponent(label)}`);
  return {
    name,
    isPrivate: node.isPrivate,
    hasLabel: status === 200,
    defaultBranch,
    rules,
    // No rule shows a queue that classic protection requires.
    hasMergeQueue: rules.needsQueue || Boolean(node.mergeQueue),
  };
};
