import { groupBy } from "../../base/collections.ts";
import { sameName } from "../../base/text/words.ts";
import type { GitHub } from "../api/client.ts";
import { connectionOf } from "../api/connection.ts";
import { graphqlFailure } from "../api/failures.ts";
import * as is from "../api/shape.ts";
import { splitRepo } from "../api/target.ts";
import { lackingIn } from "./permissions.ts";
import { rulesOf } from "./rules.ts";
import { nodesOf, type PrNode, type RawPr } from "./wire.ts";

// People stack PRs by hand, by basing one on another's branch. GitHub does not mark those.

/** The PR whose branch another PR is based on. */
export interface ParentPr {
  number: number;
  state: "open" | "merged";
  base: string;
}

const ParentNode = is.object({
  number: is.number,
  state: is.string,
  baseRefName: is.string,
  repository: is.object({ nameWithOwner: is.string }),
});
type ParentNode = is.Infer<typeof ParentNode>;

const BranchAnswer = is.nullable(
  is.object({ ref: is.nullable(is.object({ associatedPullRequests: connectionOf(ParentNode) })) }),
);

const BRANCHES_A_REQUEST = 25;

const branchSelection = (at: number): string =>
  `b${at}:repository(owner:$o${at},name:$r${at}){ref(qualifiedName:$b${at}){` +
  "associatedPullRequests(last:100,states:[OPEN,MERGED]){nodes{number state baseRefName repository{nameWithOwner}}}}}";

/** The default branch and protected ones are there to be merged into, even while a release PR is open from them. */
const mayBeStacked = (node: PrNode): boolean => {
  const defaultBranch = node.repository.defaultBranchRef?.name;
  const isOrdinary = defaultBranch !== undefined && node.baseRefName !== defaultBranch && !rulesOf(node).isProtected;
  return node.state === "OPEN" && isOrdinary;
};

const parentAmong = (candidates: ParentNode[], repo: string): ParentPr | undefined => {
  // A fork's branch may also be the head of a PR to the repository that it was forked from.
  const here = candidates.filter(({ repository }) => sameName(repository.nameWithOwner, repo));
  const found = here.findLast(({ state }) => state === "OPEN") ?? here.at(-1);
  return found && { number: found.number, state: found.state === "OPEN" ? "open" : "merged", base: found.baseRefName };
};

const readParents = async (github: GitHub, children: [RawPr, ...RawPr[]][]): Promise<void> => {
  const variables: Record<string, string> = {};
  for (const [at, [{ node }]] of children.entries()) {
    const { owner, name } = splitRepo(node.repository.nameWithOwner);
    Object.assign(variables, { [`o${at}`]: owner, [`r${at}`]: name, [`b${at}`]: `refs/heads/${node.baseRefName}` });
  }
  const declared = Object.keys(variables).map((name) => `$${name}:String!`);
  const query = `query(${declared.join(",")}){${children.map((_, at) => branchSelection(at)).join(" ")}}`;
  const { data, errors } = await github.graphql<Record<string, unknown>>(query, variables, { writes: false });
  // A PR that the token may not see is another repository's.
  const failures = errors.filter(({ type, path }) => type !== "FORBIDDEN" || !path?.includes("nodes"));
  if (!data || failures.length > 0) throw graphqlFailure(failures);
  for (const [at, readings] of children.entries()) {
    const answer = is.checked(BranchAnswer, data[`b${at}`], `the query for the PRs from ${variables[`b${at}`]}`);
    const candidates = nodesOf(answer?.ref?.associatedPullRequests);
    for (const reading of readings) reading.parent = parentAmong(candidates, reading.node.repository.nameWithOwner);
  }
};

/** Sets `parent` on each PR that is based on another's branch. PRs into the default branch cost no request. */
export const findParents = async (github: GitHub, readings: RawPr[]): Promise<void> => {
  const children = readings.filter((each) => mayBeStacked(each.node) && lackingIn(each).length === 0);
  const groups = [...groupBy(children, ({ node }) => `${node.repository.nameWithOwner} ${node.baseRefName}`).values()];
  for (let from = 0; from < groups.length; from += BRANCHES_A_REQUEST)
    await readParents(github, groups.slice(from, from + BRANCHES_A_REQUEST));
};
