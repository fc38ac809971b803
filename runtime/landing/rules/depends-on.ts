import { oneLine, shorten } from "../../base/text/words.ts";
import type { GitHub } from "../../github/api/client.ts";
import { unexpectedStatus } from "../../github/api/failures.ts";
import * as is from "../../github/api/shape.ts";
import { namedNumber, type PrNumber, prRef, sameName } from "../../github/api/target.ts";
import { ghPr } from "../../github/pr/judge.ts";
import type { Snapshot } from "../../github/pr/snapshot.ts";
import { type Landing, type Stuck, stuck } from "../landing.ts";

// A description's `Depends-On: #6` holds a PR until that one is merged.

const MAX_DEPENDENCIES = 20;

const MENTION = /depends[- _](up)?on/i;

const Dependency = is.object({
  state: is.string,
  merged_at: is.nullish(is.time),
  pull_request: is.nullish(is.object({})),
});

type Standing = { state: "done" | "closed unmerged" | "unseen" } | { state: "open"; path: string; isIssue: boolean };

/** A number is a PR's, or else an issue's. */
const standingOf = async (github: GitHub, { repo, number }: PrNumber): Promise<Standing> => {
  for (const isIssue of [false, true]) {
    const path = `/repos/${repo}/${isIssue ? "issues" : "pulls"}/${number}`;
    const answer = await github.get(path);
    if (answer.status === 403 || answer.status === 404) continue;
    if (answer.status !== 200) throw unexpectedStatus(answer, path);
    const { state, merged_at, pull_request } = is.checked(Dependency, answer.body, `GET ${path}`);
    if (pull_request) break;
    if (state !== "closed") return { state: "open", path, isIssue };
    return { state: merged_at || isIssue ? "done" : "closed unmerged" };
  }
  return { state: "unseen" };
};

/** Holds a PR whose description names another that is not merged, or an issue that is not closed. */
export const dependsOnHold = async (landing: Landing, pr: Snapshot, body: string): Promise<Stuck | undefined> => {
  if (!MENTION.test(body)) return undefined;
  const references = (await import("./depends-on-lines.ts")).referencesIn(body);
  const hold = (reason: string): Stuck => stuck("depends_on", reason, ghPr("edit", pr));
  if (references.length > MAX_DEPENDENCIES) return hold(`It depends on more than the limit of ${MAX_DEPENDENCIES} PRs`);

  const github = await landing.host.github();
  for (const { word, isTrailer } of references) {
    const dependency = namedNumber(word, pr.repo, github.connection.endpoints.webHost);
    if (!dependency && isTrailer)
      return hold(`It depends on ${shorten(oneLine(word), 100)}, which is no PR on this host`);
    if (!dependency || sameName(prRef(dependency), prRef(pr))) continue;
    const ref = prRef(dependency);
    const standing = await standingOf(github, dependency);
    if (standing.state === "unseen")
      return hold(`It depends on ${ref}, which does not exist or which the token cannot see`);
    if (standing.state === "closed unmerged") return hold(`It depends on ${ref}, which was closed without merging`);
    if (standing.state !== "open") continue;
    landing.awaitedPath = standing.path;
    const command = standing.isIssue
      ? `gh issue view ${dependency.number} --repo ${dependency.repo}`
      : `jouet wait pr ${ref} --until merged`;
    return stuck("depends_on", `It depends on ${ref}, which is still open`, command, "wait");
  }
  return undefined;
};
