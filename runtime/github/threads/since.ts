import { JouetError, messageOf } from "../../base/errors.ts";
import { parseDuration } from "../../base/text/duration.ts";
import { parseTime } from "../../base/text/time.ts";
import type { GitHub } from "../api/client.ts";
import type { GitHubHost } from "../api/host.ts";
import * as is from "../api/shape.ts";
import { prRef } from "../api/target.ts";
import { type Push, readPushes } from "../pr/pushes.ts";
import type { Discussion } from "./discussion.ts";
import { allNodes, type PagedList } from "./pages.ts";

export type Since = { kind: "time"; time: number } | { kind: "commit"; prefix: string };

const CommitNode = is.object({ commit: is.object({ oid: is.string, committedDate: is.time }) });

const COMMITS: PagedList<is.Infer<typeof CommitNode>> = {
  on: "PullRequest",
  field: "commits",
  nodes: "commit{oid committedDate}",
  shape: CommitNode,
};

export const parseSince = (text: string, now: number): Since => {
  if (/^@[\da-f]{4,64}$/i.test(text)) return { kind: "commit", prefix: text.slice(1).toLowerCase() };
  if (/^\d[\d.a-z, ]*$/i.test(text))
    return { kind: "time", time: Math.max(0, now - parseDuration(text, "since") * 1000) };
  try {
    return { kind: "time", time: parseTime(text) };
  } catch (error) {
    throw new JouetError("usage", `--since: ${messageOf(error)}`, {
      hint: "it also takes a duration such as 2h, or @SHA with 4 or more hex digits",
    });
  }
};

/** Every push to the PR's branch. A deleted fork has none, and neither has one that the token cannot see. */
const allPushes = async (github: GitHub, { head }: Discussion): Promise<Push[]> =>
  (head.repo && (await readPushes(github, head.repo, head.branch, 0))) || [];

const onlyMatch = (prefix: string, shas: string[], discussion: Discussion): string => {
  const [sha, ...others] = new Set(shas.filter((candidate) => candidate.startsWith(prefix)));
  if (!sha) throw new JouetError("not_found", `no commit ${prefix} on ${prRef(discussion)}`);
  if (others.length === 0) return sha;
  throw new JouetError("usage", `--since: @${prefix} is ambiguous on ${prRef(discussion)}`, {
    hint: `it could be ${[sha, ...others].map((match) => match.slice(0, 12)).join(" or ")}`,
  });
};

/** When reviewers could first see a commit: at the push that brought it, else when it was made. */
const timeOfCommit = async (github: GitHub, discussion: Discussion, prefix: string): Promise<number> => {
  const [nodes, pushes] = await Promise.all([
    allNodes(github, COMMITS, discussion.nodeId),
    allPushes(github, discussion),
  ]);
  const shas = nodes.map(({ commit }) => commit.oid);
  // A commit that was rebased away is only known from its push.
  const sha = onlyMatch(prefix, [...shas, ...pushes.map((push) => push.after)], discussion);
  const index = shas.indexOf(sha);
  // GitHub lists commits by date, so the head need not be the last.
  const bringing = new Set(index < 0 ? [sha] : [...shas.slice(index), discussion.head.sha]);
  const times = pushes.filter((push) => bringing.has(push.after)).map((push) => Date.parse(push.at));
  return times.length > 0 ? Math.min(...times) : Date.parse(nodes[index]?.commit.committedDate ?? "");
};

export const timeOf = async (host: GitHubHost, discussion: Discussion, since: Since): Promise<number> =>
  since.kind === "time" ? since.time : timeOfCommit(await host.github(), discussion, since.prefix);
