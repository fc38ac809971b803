import { JouetError } from "../../errors.ts";
import { type Actor, sameLogin } from "../actor.ts";
import type { GitHub } from "../client.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { type Connection, nextCursor, nodesOf } from "../pr/wire.ts";

export const COMMIT_FIELDS =
  "oid message author{name email user{login}} signature{isValid wasSignedByGitHub} parents(first:2){totalCount nodes{oid}}";

interface Authorship {
  author: { name: string | null; email: string | null; user: { login: string } | null } | null;
  signature: { isValid: boolean; wasSignedByGitHub: boolean } | null;
}

/** Anyone can put any name on a commit. Only GitHub's signature says that this account made it. */
export const isMadeBy = (login: string, { author, signature }: Authorship): boolean =>
  sameLogin(author?.user?.login ?? "", login) && Boolean(signature?.isValid && signature.wasSignedByGitHub);

export interface PrCommit extends Authorship {
  oid: string;
  message: string;
  parents: Connection<{ oid: string }> & { totalCount: number };
}

export interface TimelineEvent {
  __typename: string;
  createdAt: string;
  actor?: Actor;
  label?: { name: string };
}

/** What only a merge needs to know of a PR. */
export interface Details {
  headOid: string;
  base: string;
  body: string;
  commits: PrCommit[];
  /** False past GitHub's limit of 250 listed commits. */
  hasAllCommits: boolean;
  /** Labels given and changes of base, oldest first. */
  events: TimelineEvent[];
}

interface DetailsNode {
  headRefOid: string;
  baseRefName: string;
  body: string;
  commits?: Connection<{ commit: PrCommit }> & { totalCount: number };
  timelineItems?: Connection<TimelineEvent>;
}

const QUERY = `query($id:ID!,$commits:Boolean!,$commitsAfter:String,$events:Boolean!,$eventsAfter:String){
  node(id:$id){... on PullRequest{
    headRefOid baseRefName body
    commits(first:100,after:$commitsAfter) @include(if:$commits){
      totalCount pageInfo{hasNextPage endCursor}
      nodes{commit{${COMMIT_FIELDS}}}
    }
    timelineItems(
      first:100,after:$eventsAfter,itemTypes:[LABELED_EVENT,BASE_REF_CHANGED_EVENT,AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]
    ) @include(if:$events){
      pageInfo{hasNextPage endCursor}
      nodes{
        __typename
        ... on LabeledEvent{createdAt actor{__typename login} label{name}}
        ... on BaseRefChangedEvent{createdAt}
        ... on AutomaticBaseChangeSucceededEvent{createdAt}
      }
    }
  }}
}`.replace(/\s+/g, " ");

export const readDetails = async (github: GitHub, pr: Snapshot): Promise<Details> => {
  const pages: DetailsNode[] = [];
  for (let more: Record<string, unknown> = { commits: true, events: true }; more.commits || more.events; ) {
    const data = await github.query<{ node: DetailsNode | null }>(QUERY, { id: pr.id, ...more });
    if (!data.node) throw new JouetError("not_found", `${pr.repo}#${pr.number} does not exist`);
    pages.push(data.node);
    const [commitsAfter, eventsAfter] = [nextCursor(data.node.commits), nextCursor(data.node.timelineItems)];
    more = { commits: commitsAfter !== undefined, commitsAfter, events: eventsAfter !== undefined, eventsAfter };
  }
  const [{ headRefOid, baseRefName, body, commits: first }] = pages as [DetailsNode];
  const commits = pages.flatMap((page) => nodesOf(page.commits).map(({ commit }) => commit));
  return {
    headOid: headRefOid,
    base: baseRefName,
    body,
    commits,
    hasAllCommits: commits.length === first?.totalCount,
    events: pages.flatMap((page) => nodesOf(page.timelineItems)),
  };
};
