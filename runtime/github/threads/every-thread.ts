import type { GitHubHost } from "../api/host.ts";
import { prWord, targetOf } from "../api/target.ts";
import { showComment, summarize } from "./condense.ts";
import { readDiscussion } from "./discussion.ts";

/** `github.threads`. */
export const everyThread = async (
  args: { pr: unknown; repo: string | undefined },
  host: GitHubHost,
): Promise<unknown> => {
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
