import * as is from "../api/shape.ts";
import { type Inquiry, User } from "./inquiry.ts";
import { made, NOT_MADE, type RestKind, type RestWrite, unknown, type WriteFate } from "./kind.ts";

const Pull = is.object({
  html_url: is.string,
  head: is.object({ sha: is.string }),
  merged_at: is.nullish(is.time),
  merged_by: User,
  merge_commit_sha: is.nullish(is.string),
});

const Commit = is.object({
  author: User,
  parents: is.array(is.object({ sha: is.string })),
  commit: is.object({ committer: is.object({ date: is.time }) }),
});

const pullPath = ({ repo, params: [number] }: RestWrite): string => `${repo}/pulls/${number}`;

interface MergeState {
  head: string;
  mergedAt: string | null | undefined;
  mergedBy: User;
}

/** For a merge that was not made. */
export const unlessUnpinned = (inquiry: Inquiry, expectedHead: unknown): WriteFate =>
  expectedHead || inquiry.isPrompt
    ? NOT_MADE
    : unknown("the merge names no commit, so sending it this late could merge code that was pushed since");

/** Undefined if the PR was merged by this request, which asked for `expectedHead`. */
export const unlessMerged = (inquiry: Inquiry, pr: MergeState, expectedHead: unknown): WriteFate | undefined => {
  if (!pr.mergedAt) return unlessUnpinned(inquiry, expectedHead);
  const isOurs = inquiry.isOurs(pr.mergedBy) && inquiry.mayFollow(pr.mergedAt) && (expectedHead ?? pr.head) === pr.head;
  // GitHub refuses to merge a PR twice, which is the right answer if someone else was first.
  return isOurs ? undefined : NOT_MADE;
};

const merge =
  (answerOf: (sha: unknown) => object): RestKind["look"] =>
  async (write, inquiry) => {
    const pr = await inquiry.read(pullPath(write), Pull);
    const state = { head: pr.head.sha, mergedAt: pr.merged_at, mergedBy: pr.merged_by };
    return unlessMerged(inquiry, state, write.fields.sha) ?? made(200, answerOf(pr.merge_commit_sha));
  };

const isOurMerge = (inquiry: Inquiry, { author, parents, commit }: is.Infer<typeof Commit>): boolean =>
  parents.length === 2 && inquiry.isOurs(author) && inquiry.mayFollow(commit.committer.date);

/** GitHub updates the branch some time after it answers. A second request then finds the head moved, or nothing to merge. */
const updateBranch: RestKind["look"] = async (write, inquiry) => {
  const { expected_head_sha: expected } = write.fields;
  const isMade = (await inquiry.list(`${pullPath(write)}/commits`, Commit)).some(
    (each) => isOurMerge(inquiry, each) && (!expected || each.parents[0]?.sha === expected),
  );
  if (!isMade) return NOT_MADE;
  const { html_url: url } = await inquiry.read(pullPath(write), Pull);
  return made(202, { message: "Updating pull request branch.", url });
};

/** A second request finds nothing to merge, but would not answer with the commit. */
const mergeBranch: RestKind["look"] = async ({ repo, fields }, inquiry) => {
  const Named = is.object({ sha: is.string });
  const head = await inquiry.read(`${repo}/commits/${encodeURIComponent(String(fields.head))}`, Named);
  const history = `${repo}/commits?sha=${encodeURIComponent(String(fields.base))}&since=${inquiry.since}`;
  const same = (await inquiry.list(history, Commit)).find(
    (each) => isOurMerge(inquiry, each) && each.parents[1]?.sha === head.sha,
  );
  if (same) return made(201, same);
  return unlessUnpinned(inquiry, head.sha === fields.head);
};

export const MERGES: RestKind[] = [
  {
    route: "PUT /pulls/:id/merge",
    look: merge((sha) => ({ sha, merged: true, message: "Pull Request successfully merged" })),
  },
  // GitHub answers a second request with the first, if that is still pending or in the queue.
  {
    route: "PUT /pulls/:id/merge-async",
    look: merge((sha) => ({ status: "merged", details: { message: "Pull request was merged.", sha } })),
  },
  { route: "PUT /pulls/:id/update-branch", look: updateBranch },
  { route: "POST /merges", look: mergeBranch },
];
