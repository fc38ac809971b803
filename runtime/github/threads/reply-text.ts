import { badSetting, readConfig } from "../../base/config/file.ts";
import { JouetError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { git, tryGit } from "../../workspace/git/run-git.ts";
import type { GitHubHost } from "../api/host.ts";
import * as is from "../api/shape.ts";
import { prRef } from "../api/target.ts";
import type { Discussion } from "./discussion.ts";

const SHA_MARK = "{sha}";

const footerOf = async (env: Env): Promise<string> => {
  const footer = env.JOUET_REPLY_FOOTER ?? (await readConfig(env)).reply_footer ?? "";
  if (typeof footer !== "string") throw badSetting(env, "reply_footer", "a string");
  return footer.trim();
};

const isPushed = async (host: GitHubHost, { repo, head }: Discussion, sha: string): Promise<boolean> => {
  if (sha === head.sha) return true;
  if ((await tryGit(host, ["merge-base", "--is-ancestor", sha, head.sha])) !== undefined) return true;
  // Git cannot tell if someone else has pushed since this clone last fetched.
  const github = await host.github();
  const comparison = await github.find(
    `/repos/${repo}/compare/${sha}...${head.sha}?per_page=1`,
    is.object({ status: is.string }),
  );
  return comparison?.status === "ahead";
};

/** HEAD's short SHA, once it is known that a reviewer can find that commit in the PR. */
const pushedSha = async (host: GitHubHost, discussion: Discussion): Promise<string> => {
  const sha = host.workTree && (await tryGit(host, ["rev-parse", "--verify", "--quiet", "HEAD"]))?.trim();
  if (!sha) {
    throw new JouetError("precondition", `the reply has ${SHA_MARK}, but no commit is checked out; nothing was posted`);
  }
  const short = (await git(host, ["rev-parse", "--short", sha])).trim();
  if (await isPushed(host, discussion, sha)) return short;
  throw new JouetError(
    "precondition",
    `the reply has ${SHA_MARK}, but HEAD (${short}) is not part of ${prRef(discussion)}; nothing was posted`,
    { hint: "push it first" },
  );
};

/** The reply as it is posted. */
export const composeReply = async (host: GitHubHost, discussion: Discussion, given: string): Promise<string> => {
  const text = given.includes(SHA_MARK) ? given.replaceAll(SHA_MARK, await pushedSha(host, discussion)) : given;
  const footer = await footerOf(host.env);
  return footer ? `${text.trimEnd()}\n\n${footer}` : text.trimEnd();
};
