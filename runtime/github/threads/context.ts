import type { GitHub } from "../api/client.ts";
import { readRepoFile } from "../api/files.ts";
import * as is from "../api/shape.ts";
import type { Discussion } from "./discussion.ts";
import type { Thread } from "./thread.ts";

/** A PR's diff is against the merge base, not against the base branch as it is now. */
const readMergeBase = async (github: GitHub, { repo, baseSha, head }: Discussion): Promise<string> => {
  const path = `/repos/${repo}/compare/${baseSha}...${head.sha}?per_page=1`;
  const comparison = await github.find(
    path,
    is.object({ merge_base_commit: is.optional(is.object({ sha: is.string })) }),
  );
  return comparison?.merge_base_commit?.sha ?? baseSha;
};

/** A file that is missing or binary has no lines. */
const linesOf = (text: string | undefined): string[] =>
  text === undefined || text.includes("\0") ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);

/** Gives each thread that still has a line the code it is about, with `radius` lines either side. */
export const withContext = async (
  github: GitHub,
  discussion: Discussion,
  threads: Thread[],
  radius: number,
): Promise<Thread[]> => {
  const files = new Map<string, string[]>();
  let mergeBase: string | undefined;

  const contextOf = async ({ path, line, start_line, side }: Thread): Promise<Thread["context"]> => {
    if (!path || !line) return undefined;
    if (side === "left") mergeBase ??= await readMergeBase(github, discussion);
    // The base repository has the head's commits too, and outlives a fork.
    const ref = side ? mergeBase : discussion.head.sha;
    const file = files.get(`${ref}:${path}`) ?? linesOf(await readRepoFile(github, discussion.repo, path, ref));
    files.set(`${ref}:${path}`, file);
    const start = Math.max(1, (start_line ?? line) - radius);
    return line <= file.length ? { start, lines: file.slice(start - 1, line + radius) } : undefined;
  };

  const found: Thread[] = [];
  for (const thread of threads) found.push({ ...thread, context: await contextOf(thread) });
  return found;
};
