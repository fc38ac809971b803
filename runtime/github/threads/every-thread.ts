import type { GitHubHost } from "../api/host.ts";
import { prWord, targetOf } from "../api/target.ts";
import { showComment, summarize } from "./condense.ts";
import { readDiscussion } from "./discussion.ts";
import type { ShownThread } from "./listing-text.ts";

/** @luau */
type ThreadSet = { repo: string; number: number; threads: (ShownThread & { summary: string })[] };

/** `github.threads`. */
export const everyThread = async (
  args: { pr: unknown; repo: string | undefined },
  host: GitHubHost,
): Promise<ThreadSet> => {
  const target = await targetOf(host, { pr: prWord(args.pr), repo: args.repo });
  const { repo, number, threads } = await readDiscussion(host, target);
  return {
    repo,
    number,
    threads: threads.map((thread) => ({
      ...thread,
      comments: thread.comments.map((comment) => showComment(comment, { full: true })),
      summary: summarize(thread.comments[0].body),
    })),
  };
};
