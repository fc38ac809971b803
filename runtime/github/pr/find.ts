import { JouetError } from "../../errors.ts";
import type { Host } from "../../host.ts";
import { isBot } from "../actor.ts";
import { type BranchAnswer, pickBranchPr } from "../branch-lookup.ts";
import type { GitHub } from "../client.ts";
import { describeTarget, type PrTarget } from "../target.ts";
import { type Looked, lookUp } from "./batch.ts";
import { prFragments, searchLookup, targetLookup } from "./fragments.ts";
import { lackingPermissions } from "./permissions.ts";
import { assertReadable } from "./snapshot.ts";
import { type Connection, nextCursor, type PrNode, type Reading } from "./wire.ts";

export interface Selection {
  targets: PrTarget[];
  searches: string[];
}

export interface Search {
  query: string;
  matched: number;
  listed: number;
}

export interface Found {
  readings: Reading[];
  notFound: string[];
  /** What the token was refused outright. */
  unreadable: { pr: string; message: string }[];
  searches: Search[];
}

type TargetAnswer = BranchAnswer<PrNode> & { pullRequest?: PrNode | null };
type SearchAnswer = Connection<PrNode> & { issueCount: number };
type Refusals = Looked<unknown>["forbidden"];

/** Up to this many PRs, their checks come with the first answer. */
const FEW = 10;

const readingOf = (node: PrNode, refusals: Refusals): Reading => {
  assertReadable(node);
  return { node, commit: undefined, lacking: new Set(lackingPermissions(refusals)) };
};

/** An App's token has no person behind it, and an empty answer would read as "nothing needs you". */
const assertPerson = async (github: GitHub, { value, viewer }: Looked<SearchAnswer>): Promise<void> => {
  if (viewer === undefined) return;
  const isApp =
    !viewer || isBot(viewer.login) || (value?.issueCount === 0 && (await github.get("/user")).status === 403);
  if (!isApp) return;
  throw new JouetError("usage", "`@me` and --mine name nobody: the token is an App's or a workflow's, not a person's", {
    hint: "name the author: --search 'is:open author:LOGIN'",
  });
};

const takeTarget = async (host: Host, found: Found, target: PrTarget, answer: Looked<TargetAnswer>): Promise<void> => {
  const { value, forbidden } = answer;
  const node = target.kind === "number" ? value?.pullRequest : pickBranchPr(host, target, value);
  if (typeof node === "number") {
    const numbered = { kind: "number", repo: target.repo, number: node } as const;
    const [again] = await lookUp<TargetAnswer>(await host.github(), [targetLookup(numbered)], prFragments(true));
    return takeTarget(host, found, numbered, again as Looked<TargetAnswer>);
  }
  const refusals = forbidden.filter(({ path }) => path[0] !== "others");
  if (node) found.readings.push(readingOf(node, refusals));
  else if (refusals.length === 0) found.notFound.push(describeTarget(target));
  else {
    const needs = [...new Set(lackingPermissions(refusals))].map((name) => `\`${name}\``).join(" and ");
    found.unreadable.push({ pr: describeTarget(target), message: `${refusals[0]?.message}; the token needs ${needs}` });
  }
};

const takeSearchPage = (found: Found, search: Search, { value, forbidden }: Looked<SearchAnswer>): void => {
  if (!value?.nodes)
    throw new JouetError(
      "remote",
      `GitHub gave no answer to the search \`${search.query}\`${forbidden[0] ? `: ${forbidden[0].message}` : ""}`,
    );
  search.matched = value.issueCount;
  for (const [at, node] of value.nodes.entries()) {
    const refusals = forbidden.filter(({ path }) => path[1] === at);
    search.listed++;
    if (node && Object.keys(node).length > 0) found.readings.push(readingOf(node, refusals));
    else if (refusals[0])
      found.unreadable.push({ pr: `result ${search.listed} of \`${search.query}\``, message: refusals[0].message });
  }
};

/** The selected PRs' nodes: first the named ones, then each search's first page, then later pages. */
export const findPrs = async (host: Host, { targets, searches: queries }: Selection): Promise<Found> => {
  const github = await host.github();
  const searches = queries.map((query) => ({ query, matched: 0, listed: 0 }));
  const found: Found = { readings: [], notFound: [], unreadable: [], searches };
  const fragments = prFragments(searches.length === 0 && targets.length <= FEW);

  const lookups = [...targets.map(targetLookup), ...queries.map((query) => searchLookup(query, undefined))];
  const answers = await lookUp<TargetAnswer & SearchAnswer>(github, lookups, fragments);
  for (const [at, target] of targets.entries())
    await takeTarget(host, found, target, answers[at] as Looked<TargetAnswer>);

  let pages = searches.map((search, at) => ({ search, answer: answers[targets.length + at] as Looked<SearchAnswer> }));
  for (const { search, answer } of pages) if (search.query.includes("@me")) await assertPerson(github, answer);
  while (pages.length > 0) {
    for (const { search, answer } of pages) takeSearchPage(found, search, answer);
    const more = pages.filter(
      ({ search, answer }) => nextCursor(answer.value) && answer.value?.nodes?.length && search.listed < 1000,
    );
    const next = await lookUp<SearchAnswer>(
      github,
      // As many as GitHub managed last time.
      more.map(({ search, answer: { value } }) => searchLookup(search.query, nextCursor(value), value?.nodes?.length)),
      fragments,
    );
    pages = more.map(({ search }, at) => ({ search, answer: next[at] as Looked<SearchAnswer> }));
  }

  const seen = new Set<string>();
  const isFirst = ({ node }: Reading): boolean => {
    const key = `${node.repository.nameWithOwner}#${node.number}`;
    return !seen.has(key) && Boolean(seen.add(key));
  };
  return { ...found, readings: found.readings.filter(isFirst), notFound: [...new Set(found.notFound)] };
};
