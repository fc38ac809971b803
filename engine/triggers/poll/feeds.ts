import type { Clock } from "../../../runtime/base/clock.ts";
import { type GitHub, nextLink } from "../../../runtime/github/api/client.ts";
import type { GitHubResponse } from "../../../runtime/github/api/exchange.ts";
import { unexpectedStatus } from "../../../runtime/github/api/failures.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import type { WebhookPayload } from "../../github/webhook-payload.ts";
import type { FeedCursor } from "../../store/cursors.ts";
import { MINUTE_MS } from "../../store/entries.ts";

/** One event, found in a list. */
interface FeedItem {
  id: string;
  at: number;
  /** What the list is sorted by. It is never before `at`. */
  listedAt: number;
  /** Absent for an entry that is not this event, such as a PR in the list of issues. */
  payload: WebhookPayload | undefined;
}

/** A list on GitHub, newest first, that stands in for a webhook. */
interface Feed {
  name: string;
  path: string;
  /** The shape of one entry in the list. */
  shape: is.Shape<unknown>;
  itemOf(listed: never): FeedItem;
}

const User = is.nullable(is.object({ login: is.string }));

const ListedPrOrIssue = is.object({
  number: is.number,
  user: is.optional(User),
  labels: is.optional(is.array(is.object({ name: is.string }))),
  created_at: is.time,
  updated_at: is.time,
  closed_at: is.nullish(is.time),
  merged_at: is.nullish(is.time),
  pull_request: is.anything,
});
type ListedPrOrIssue = is.Infer<typeof ListedPrOrIssue>;

const Activity = is.object({
  id: is.number,
  ref: is.string,
  before: is.string,
  after: is.string,
  timestamp: is.time,
  activity_type: is.string,
  actor: User,
});
type Activity = is.Infer<typeof Activity>;

const opened = ({ number, created_at, user }: ListedPrOrIssue, subject: WebhookPayload | undefined): FeedItem => ({
  id: String(number),
  at: Date.parse(created_at),
  listedAt: Date.parse(created_at),
  payload: subject && { action: "opened", ...subject, ...(user && { sender: user }) },
});

const pullPayload = (pr: ListedPrOrIssue): WebhookPayload & { number: number } => ({
  number: pr.number,
  pull_request: { ...pr, merged: Boolean(pr.merged_at) },
});

const pushed = ({ id, ref, before, after, timestamp, activity_type: type, actor }: Activity): FeedItem => {
  const kind = {
    created: type === "branch_creation",
    deleted: type === "branch_deletion",
    forced: type === "force_push",
  };
  const payload = { ref, before, after, ...kind, ...(actor && { sender: actor }) };
  return { id: String(id), at: Date.parse(timestamp), listedAt: Date.parse(timestamp), payload };
};

export const FEEDS: Record<string, Feed> = {
  "pull_request.opened": {
    name: "pull_request",
    path: "pulls?state=all&sort=created&direction=desc",
    shape: ListedPrOrIssue,
    itemOf: (pr: ListedPrOrIssue) => opened(pr, pullPayload(pr)),
  },
  "pull_request.closed": {
    name: "pull_request",
    path: "pulls?state=closed&sort=updated&direction=desc",
    shape: ListedPrOrIssue,
    itemOf: (pr: ListedPrOrIssue) => ({
      id: `${pr.number} ${pr.closed_at}`,
      at: Date.parse(pr.closed_at ?? pr.updated_at),
      listedAt: Date.parse(pr.updated_at),
      payload: { action: "closed", ...pullPayload(pr) },
    }),
  },
  "issues.opened": {
    name: "issues",
    path: "issues?state=all&sort=created&direction=desc",
    shape: ListedPrOrIssue,
    itemOf: (issue: ListedPrOrIssue) => opened(issue, issue.pull_request ? undefined : { issue }),
  },
  push: { name: "push", path: "activity?direction=desc", shape: Activity, itemOf: pushed },
};

/** GitHub can list something after it has listed what happened later, so each poll goes this far back. */
const OVERLAP_MS = 5 * MINUTE_MS;
const PAGE_SIZE = 50;

const itemsDownTo = async (github: GitHub, feed: Feed, first: GitHubResponse, floor: number): Promise<FeedItem[]> => {
  const items: FeedItem[] = [];
  for (let response = first; ; ) {
    if (response.status !== 200) throw unexpectedStatus(response, feed.path);
    const page = is.checked(is.array(feed.shape), response.body, `GET ${feed.path}`);
    items.push(...(page as never[]).map(feed.itemOf));
    const next = nextLink(response);
    if (!next || (items.at(-1)?.listedAt ?? 0) < floor) return items;
    response = await github.get(next);
  }
};

/**
 * When polling began, by GitHub's clock. Its `Date` header only tells the second. If our clock is in that second, it is
 * trusted; otherwise the end of the second is assumed, so that history does not pass for news.
 */
const startOf = ({ headers }: GitHubResponse, since: number, now: number): number => {
  const aheadMs = headers.date ? Date.parse(headers.date) - now : 0;
  return aheadMs <= 0 && aheadMs > -1000 ? since : since + aheadMs + 1000;
};

/** The events since the cursor, oldest first, or nothing if the list is as it was. With no cursor, those after `since`. */
export const readFeed = async (
  github: GitHub,
  repo: string,
  feed: Feed,
  old: FeedCursor | undefined,
  since: number,
  clock: Clock,
): Promise<{ cursor: FeedCursor; payloads: WebhookPayload[] } | undefined> => {
  const path = `/repos/${repo}/${feed.path}&per_page=${PAGE_SIZE}`;
  const first = await github.get(path, { etag: old?.etag });
  if (first.status === 304) return undefined;
  const start = old ? 0 : startOf(first, since, clock.now());
  const oldFloor = old?.floor ?? start - OVERLAP_MS;
  const found = await itemsDownTo(github, feed, first, oldFloor);
  // An entry that moves between two pages while they are read is on neither, so a longer list is read twice.
  const reread = found.length > PAGE_SIZE ? await itemsDownTo(github, feed, await github.get(path), oldFloor) : [];

  const items = [...new Map([...found, ...reread].map((item) => [item.id, item])).values()];
  const news = items.filter(({ id, at }) => at >= oldFloor && at > start && old?.seen[id] === undefined);
  const floor = Math.max(oldFloor, (found[0]?.listedAt ?? 0) - OVERLAP_MS);
  const seen = [...Object.entries(old?.seen ?? {}), ...items.map(({ id, at }) => [id, at] as const)];
  return {
    cursor: { etag: first.headers.etag, floor, seen: Object.fromEntries(seen.filter(([, at]) => at >= floor)) },
    payloads: news
      .reverse()
      .sort((a, b) => a.at - b.at)
      .flatMap(({ payload }) => payload ?? []),
  };
};
