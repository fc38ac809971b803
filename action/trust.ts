import { JouetError } from "../runtime/base/errors.ts";
import { hasWriteAccess } from "../runtime/github/api/access.ts";
import { GHOST } from "../runtime/github/api/actor.ts";
import type { GitHub } from "../runtime/github/api/client.ts";
import * as is from "../runtime/github/api/shape.ts";
import { encodePath } from "../runtime/github/api/target.ts";
import { startingComment } from "../runtime/github/event/comment.ts";
import type { RoutineHost } from "../runtime/routine/host.ts";
import { tryGit } from "../runtime/workspace/git/run-git.ts";

/** Events that run the PR's own workflow file. Running the PR's routines too gives its author no more power. */
const OWN_CODE_EVENTS = ["pull_request", "push", "merge_group", "release", "workflow_dispatch"];

/** Whether a stranger can start this event while the job holds the repository's secrets. */
export const isPrivileged = (eventName: string): boolean => !OWN_CODE_EVENTS.includes(eventName);

/** Whether a commit is on one of this repository's branches. That it can be read is not enough: a fork's can too. */
const isOnBranch = async (github: GitHub, repo: string, sha: string): Promise<boolean> => {
  const tips = await github.get(`/repos/${repo}/commits/${sha}/branches-where-head`);
  if (
    tips.status === 200 &&
    is.checked(is.array(is.anything), tips.body, `the request for the branches at ${sha}`).length > 0
  )
    return true;
  const main = (await github.find(`/repos/${repo}`, is.object({ default_branch: is.string })))?.default_branch;
  const comparison =
    main &&
    (await github.find(
      `/repos/${repo}/compare/${encodePath(main)}...${sha}?per_page=1`,
      is.object({ status: is.string }),
    ));
  return Boolean(comparison && ["identical", "behind"].includes(comparison.status));
};

export const assertOwnCheckout = async (host: RoutineHost, repo: string, eventName: string): Promise<void> => {
  const sha = (await tryGit(host, ["rev-parse", "--verify", "HEAD"]))?.trim();
  if (sha && (await isOnBranch(await host.github(), repo, sha))) return;
  const what = sha
    ? `the workspace is at ${sha.slice(0, 10)}, which is on no branch of ${repo}`
    : "the workspace holds no checkout";
  throw new JouetError("precondition", `on ${eventName} the project's code is not run: ${what}`, {
    hint: "run a PR's own code on the pull_request event, where a fork gets no secrets",
  });
};

/** Refuses a commenter without write access, since the job's token has the same rights whoever commented. */
export const assertMayWrite = async (host: RoutineHost, repo: string): Promise<void> => {
  if (host.event?.name !== "issue_comment") return;
  if (host.event.action === "deleted")
    throw new JouetError("precondition", "--yes does not act on a comment that was deleted", {
      hint: "give issue_comment `types: [created]`",
    });
  const login = startingComment(host)?.user?.login ?? GHOST;
  if (await hasWriteAccess(await host.github(), repo, login)) return;
  throw new JouetError(
    "precondition",
    `--yes needs a comment from someone with write access, which ${login} does not have`,
  );
};
