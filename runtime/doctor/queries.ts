import { JouetError } from "../base/errors.ts";
import { hasWriteAccess } from "../github/api/access.ts";
import { GHOST, isBot } from "../github/api/actor.ts";
import type { GitHub } from "../github/api/client.ts";
import { unexpectedStatus } from "../github/api/failures.ts";
import type { GitHubHost } from "../github/api/host.ts";
import { type PrNumber, splitRepo } from "../github/api/target.ts";
import { TOKENS_THAT_READ_CHECKS } from "../github/api/token-kind.ts";
import { lookUp } from "../github/pr/batch.ts";
import { commitLookup, prFragments } from "../github/pr/fragments.ts";
import { findParents } from "../github/pr/parent.ts";
import { lackingPermissions } from "../github/pr/permissions.ts";
import { readPushes } from "../github/pr/pushes.ts";
import { readPrs } from "../github/pr/read.ts";
import { isOpen, type Snapshot } from "../github/pr/snapshot.ts";
import type { PrNode } from "../github/pr/wire.ts";
import { probePaths } from "../github/wait/pr-watch.ts";
import { readDetails } from "../landing/history/details.ts";
import { compareChange, type MergeCommit } from "../landing/history/same-change.ts";
import { codeList, type Finding, failure, failureFrom, numbersOf, ok, warning } from "./finding.ts";
import type { Repository } from "./repository.ts";
import type { Token } from "./token.ts";

// Each query is sent by the code that landing itself uses, so what works here works there.

export interface QueryProbe {
  host: GitHubHost;
  github: GitHub;
  token: Token;
  repository: Repository;
  branch: NonNullable<Repository["defaultBranch"]>;
}

/** GitHub checks a query against its schema before it looks for the PR, so asking for none still proves something. */
const NO_SUCH_PR = { number: 999_999_999, id: "PR_none" };

const UNEXPECTED = "if the token has landing's permissions, report this as a bug: landing sends the same request";

const targetOf = ({ repository }: QueryProbe, number: number): PrNumber => ({
  kind: "number",
  repo: repository.name,
  number,
});

const howToGrant = ({ kind }: Token, permissions: string): string => {
  if (kind === "fine-grained" && permissions.includes("checks")) return `use ${TOKENS_THAT_READ_CHECKS}`;
  return kind === "actions" ? `add ${permissions} to this job's \`permissions\`` : `give the token ${permissions}`;
};

const lackingFindings = ({ token }: QueryProbe, lacking: string[]): Finding[] => {
  if (lacking.length === 0) return [];
  const permissions = codeList(lacking.toSorted());
  const message = `the token lacks ${permissions}, so it sees only part of a PR and would land none`;
  return [failure("queries", message, howToGrant(token, permissions))];
};

/** The repository's newest PRs, as landing reads them. */
export const readRecentPrs = async (trial: QueryProbe): Promise<Snapshot[]> => {
  const { recentPrs } = trial.repository;
  const numbers = recentPrs.length > 0 ? recentPrs : [NO_SUCH_PR.number];
  const targets = numbers.map((number) => targetOf(trial, number));
  return (await readPrs(trial.host, { targets, searches: [] }, { isForMerge: true })).prs;
};

/** With no PR, the default branch's last commit stands in for a head. */
const tryChecks = async (trial: QueryProbe, prs: Snapshot[]): Promise<Finding[]> => {
  if (prs.length > 0)
    return lackingFindings(
      trial,
      prs.flatMap(({ lacking }) => lacking),
    );
  const answers = await lookUp(
    trial.github,
    [commitLookup(trial.repository.name, trial.branch.sha)],
    prFragments(true),
  );
  return lackingFindings(trial, lackingPermissions(answers.flatMap(({ forbidden }) => forbidden)));
};

const tryDetails = async ({ github, repository }: QueryProbe, prs: Snapshot[]): Promise<Finding[]> => {
  // The timeline of a PR with no label has nothing in it to refuse.
  const pr = prs.find(({ labels }) => labels?.length) ?? prs[0];
  await readDetails(github, pr ?? ({ ...NO_SUCH_PR, repo: repository.name } as Snapshot)).catch((error: unknown) => {
    if (pr || !(error instanceof JouetError) || error.code !== "not_found") throw error;
  });
  return [];
};

/** GitHub lists no bot as a collaborator, so a person is asked about where one is known. */
const tryCollaborators = async ({ github, repository, token }: QueryProbe, prs: Snapshot[]): Promise<Finding[]> => {
  const known = [token.login, ...prs.map(({ author }) => author ?? GHOST)];
  const person = known.find((login) => login !== GHOST && !isBot(login));
  await hasWriteAccess(github, repository.name, person ?? splitRepo(repository.name).owner);
  return [];
};

const tryPushes = async ({ github, repository, branch, token }: QueryProbe): Promise<Finding[]> => {
  if (await readPushes(github, repository.name, branch.name)) return [];
  const message = `the token cannot see who pushed to the branches of ${repository.name}`;
  return [warning("queries", message, howToGrant(token, "`contents: read`"))];
};

const tryForkPushes = async ({ github }: QueryProbe, prs: Snapshot[]): Promise<Finding[]> => {
  const pr = prs.find((candidate) => candidate.fork && candidate.headRepo && isOpen(candidate));
  if (!pr?.headRepo || (await readPushes(github, pr.headRepo, pr.head))) return [];
  return [
    warning(
      "queries",
      `the token cannot see when the fork ${pr.headRepo} was pushed to, so no label or comment can land #${pr.number}`,
      `use a token that can read the fork, or land the head that you reviewed: jouet pr land ${pr.repo}#${pr.number} --sha SHA`,
    ),
  ];
};

const tryGet = async ({ github, token }: QueryProbe, path: string): Promise<Finding[]> => {
  const answer = await github.get(path);
  if (answer.status === 200) return [];
  const error = unexpectedStatus(answer, path);
  const needed = error.hint?.match(/`.*`/)?.[0];
  if (!needed) throw error;
  return [failure("queries", `the token lacks ${needed}: ${error.message}`, howToGrant(token, needed))];
};

/** The requests that a wait polls. Any commit shows what the token may read, so they need not wait for a PR's head. */
const tryProbes = (trial: QueryProbe): Promise<Finding[]>[] => {
  const { name, recentPrs } = trial.repository;
  const { pr, ...ofCommit } = probePaths(name, recentPrs[0] ?? NO_SUCH_PR.number, trial.branch.sha);
  return [...(recentPrs.length > 0 ? [pr] : []), ...Object.values(ofCommit)].map((path) => tryGet(trial, path));
};

/** The first page of what `land --all` reads. That routine is Luau, so its path cannot be imported. */
const tryOpenPrs = (trial: QueryProbe): Promise<Finding[]> =>
  tryGet(trial, `/repos/${trial.repository.name}/pulls?state=open&sort=created&direction=asc&per_page=100`);

/** A commit is compared with itself, which is never too large for GitHub. */
const tryComparison = async ({ github, repository, branch, token }: QueryProbe): Promise<Finding[]> => {
  const { sha } = branch;
  const merge: MergeCommit = { repo: repository.name, base: sha, oid: sha, parents: [sha, sha] };
  if ((await compareChange(github, merge, false)) === "same") return [];
  const message = `the token cannot compare commits in ${repository.name}, so landing cannot tell an update of a branch from a new change`;
  return [warning("queries", message, howToGrant(token, "`contents: read`"))];
};

/** Landing asks this only of an open PR into an unprotected branch that is not the default, so it is shown one. */
const tryParents = async ({ github, repository, branch }: QueryProbe): Promise<Finding[]> => {
  const node = {
    state: "OPEN",
    baseRefName: branch.name,
    repository: { nameWithOwner: repository.name, defaultBranchRef: { name: "" } },
  } as PrNode;
  await findParents(github, [{ node, commit: undefined, refusals: [], viewer: undefined }]);
  return [];
};

const summaryOf = ({ repository }: QueryProbe, prs: Snapshot[]): Finding => {
  if (prs.length === 0) {
    return warning(
      "queries",
      `GitHub accepts landing's queries, but ${repository.name} has no PR, so reading a PR's checks, reviews and timeline could not be tried`,
      "open a PR, let its checks start, and run doctor again",
    );
  }
  const untried = prs.some((pr) => pr.fork && isOpen(pr))
    ? ""
    : "; none is an open PR from a fork, so a fork's pushes were not tried";
  return ok("queries", `the queries that landing depends on work, tried on ${numbersOf(prs)}${untried}`);
};

/** Runs every kind of read that landing depends on. */
export const tryQueries = async (trial: QueryProbe, recentPrs: Promise<Snapshot[]>): Promise<Finding[]> => {
  const attempt = (what: string, findings: Promise<Finding[]>): Promise<Finding[]> =>
    findings.catch((error: unknown) => [failureFrom("queries", error, UNEXPECTED, `cannot read ${what}`)]);
  // A failure to read the PRs is reported once.
  const prs = recentPrs.catch(() => []);
  const attemptOnPrs = (
    what: string,
    check: (trial: QueryProbe, prs: Snapshot[]) => Promise<Finding[]>,
  ): Promise<Finding[]> =>
    attempt(
      what,
      prs.then((read) => check(trial, read)),
    );
  const results = await Promise.all([
    attempt(
      "a PR",
      recentPrs.then((read) => tryChecks(trial, read)),
    ),
    ...tryProbes(trial).map((probe) => attempt("what a wait polls", probe)),
    attempt("the list of open PRs", tryOpenPrs(trial)),
    attempt("a comparison of commits", tryComparison(trial)),
    attempt("the PRs from a branch", tryParents(trial)),
    attempt("a branch's pushes", tryPushes(trial)),
    attemptOnPrs("a PR's commits and timeline", tryDetails),
    attemptOnPrs("who has write access", tryCollaborators),
    attemptOnPrs("a fork's pushes", tryForkPushes),
  ]);
  const problems = results.flat();
  return problems.some(({ status }) => status === "failure") ? problems : [summaryOf(trial, await prs), ...problems];
};
