import type { PullRequest, PullRequestOptions, Repository } from "../fixtures/github/index.ts";

interface Shape extends PullRequestOptions {
  checks?: number;
  /** Whether its last check fails. */
  fails?: boolean;
}

/** An approved PR with finished checks and a resolved thread. */
export const reviewedPr = (repo: Repository, { checks = 10, fails = false, ...options }: Shape = {}): PullRequest => {
  const pr = repo.openPr(options);
  const run = pr.workflowRun();
  for (let n = 1; n <= checks; n++) run.job(`test ${n}`, fails && n === checks ? "failure" : "success");
  pr.review("approved");
  pr.thread({ resolved: true });
  return pr;
};
