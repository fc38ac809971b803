import { EXIT } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import type { GitHubHost } from "../api/host.ts";
import { targetOf } from "../api/target.ts";
import { showComment } from "./condense.ts";
import { withContext } from "./context.ts";
import { readDiscussion } from "./discussion.ts";
import { type ThreadFilters, threadTest } from "./filters.ts";
import { listingText, type ThreadListing } from "./listing-text.ts";
import { parseSince, timeOf } from "./since.ts";
import type { Thread } from "./thread.ts";

interface ListArgs extends ThreadFilters {
  pr: string | undefined;
  repo: string | undefined;
  since: string | undefined;
  include_reviews: boolean;
  context: number | undefined;
  full: boolean;
  fail_if_unresolved: boolean;
}

const isUnresolved = ({ kind, resolved }: Thread): boolean => kind === "thread" && !resolved;

const countsOf = (threads: Thread[]): ThreadListing["counts"] => {
  const unresolved = threads.filter(isUnresolved);
  return {
    unresolved: unresolved.length,
    resolved: threads.length - unresolved.length,
    outdated: unresolved.filter((thread) => thread.outdated).length,
  };
};

/** `jouet pr threads`. */
export const listThreads = async (args: ListArgs, host: GitHubHost): Promise<Outcome<ThreadListing>> => {
  const { context } = args;
  const since = args.since === undefined ? undefined : parseSince(args.since, host.clock.now());

  const discussion = await readDiscussion(host, await targetOf(host, args), { remarks: args.include_reviews });
  const sinceTime = since && (await timeOf(host, discussion, since));
  const chosen = [...discussion.threads, ...discussion.remarks].filter(threadTest(args, sinceTime));
  const listed = context === undefined ? chosen : await withContext(await host.github(), discussion, chosen, context);

  const listing: ThreadListing = {
    repo: discussion.repo,
    pr: discussion.number,
    counts: countsOf(discussion.threads),
    since: sinceTime === undefined ? undefined : new Date(sinceTime).toISOString().replace(/\.\d+/, ""),
    threads: listed.map((thread) => ({ ...thread, comments: thread.comments.map((one) => showComment(one, args)) })),
  };
  const fails = args.fail_if_unresolved && listed.some(isUnresolved);
  return { exitCode: fails ? EXIT.failed : EXIT.ok, json: listing, text: listingText(listing, host.clock.now()) };
};
