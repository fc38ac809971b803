import type { GitHub } from "../../runtime/github/api/client.ts";
import { readDefaultBranch } from "../../runtime/github/pr/default-branch.ts";
import type { Rules } from "../../runtime/github/pr/rules.ts";

/** What GitHub says of a repository that decides how its PRs can land. */
export interface Repository {
  name: string;
  isPrivate: boolean;
  hasLabel: boolean;
  defaultBranch: string;
  /** The default branch's rules. */
  rules: Rules;
  hasMergeQueue: boolean;
}

export const readRepository = async (github: GitHub, repo: string, label: string): Promise<Repository> => {
  const { repo: name, isPrivate, rules } = await readDefaultBranch(github, repo);
  // A token that may not read labels is told to create it, which does no harm.
  const { status } = await github.get(`/repos/${name}/labels/${encodeURIComponent(label)}`);
  const { branch: defaultBranch, hasMergeQueue } = rules;
  return { name, isPrivate, hasLabel: status === 200, defaultBranch, rules, hasMergeQueue };
};
