import type { GitHub } from "../client.ts";
import { unexpectedStatus } from "../failures.ts";
import { encodePath } from "../target.ts";
import type { Discussion } from "./discussion.ts";
import type { Thread } from "./thread.ts";

/** A PR's diff is against the merge base, not against the base branch as it is now. */
const readMergeBase = async (github: GitHub, { repo, baseSha, head }: Discussion): Promise<string> => {
  const path = `/repos/${repo}/compare/${baseSha}...${head.sha}?per_page=1`;
  const comparison = await github.find<{ merge_base_commit?: { sha: string } }>(path);
  return comparison?.merge_base_commit?.sha ?? baseSha;
};

/** A file that is missing or binary has no lines. */
const readLines = async (github: GitHub, path: string): Promise<string[]> => {
  const answer = await github.get(path, { accept: "application/vnd.github.raw+json" });
  if (answer.status === 404) return [];
  if (answer.status !== 200) throw unexpectedStatus(answer, path);
  return answer.text.includes("\0") ? [] : answer.text.replace(/^\uFEFF|\r?\n$/g, "").split(/\r?\n/);
};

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
    const url = `/repos/${discussion.repo}/contents/${encodePath(path)}?ref=${side ? mergeBase : discussion.head.sha}`;
    const file = files.get(url) ?? (await readLines(github, url));
    files.set(url, file);
    const start = Math.max(1, (start_line ?? line) - radius);
    return line <= file.length ? { start, lines: file.slice(start - 1, line + radius) } : undefined;
  };

  const found: Thread[] = [];
  for (const thread of threads) found.push({ ...thread, context: await contextOf(thread) });
  return found;
};
