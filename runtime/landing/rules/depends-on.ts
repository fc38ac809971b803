import { oneLine, sameName, shorten } from "../../base/text/words.ts";
import type { GitHub } from "../../github/api/client.ts";
import * as is from "../../github/api/shape.ts";
import { namedNumber, type PrNumber, prRef } from "../../github/api/target.ts";
import { ghPr } from "../../github/pr/judge.ts";
import { type Held, held, type MergeFacts, type PrHistory } from "./rule.ts";

// A description's `Depends-On: #6` holds a PR until that one is merged.

const MAX_DEPENDENCIES = 20;

const MENTION = /depends[- _](up)?on/i;

const Dependency = is.object({
  state: is.string,
  merged_at: is.nullish(is.time),
  pull_request: is.nullish(is.object({})),
});

type DependencyStatus =
  { state: "done" | "closed unmerged" | "unseen" } | { state: "open"; path: string; isIssue: boolean };

/** A number may be a PR's or an issue's, so both are tried. */
const readStatus = async (github: GitHub, { repo, number }: PrNumber): Promise<DependencyStatus> => {
  for (const isIssue of [false, true]) {
    const path = `/repos/${repo}/${isIssue ? "issues" : "pulls"}/${number}`;
    const dependency = await github.find(path, Dependency, [403, 404]);
    if (!dependency) continue;
    const { state, merged_at, pull_request } = dependency;
    if (pull_request) break;
    if (state !== "closed") return { state: "open", path, isIssue };
    return { state: merged_at || isIssue ? "done" : "closed unmerged" };
  }
  return { state: "unseen" };
};

/** Holds a PR whose description names another that is not merged, or an issue that is not closed. */
export const dependsOnHold = async (
  { pr }: MergeFacts,
  { github, details: { body } }: PrHistory,
): Promise<Held<"depends_on"> | undefined> => {
  if (!MENTION.test(body)) return undefined;
  const references = (await import("./depends-on-lines.ts")).referencesIn(body);
  const hold = (reason: string): Held<"depends_on"> => held("depends_on", reason, ghPr("edit", pr));
  if (references.length > MAX_DEPENDENCIES) return hold(`It depends on more than the limit of ${MAX_DEPENDENCIES} PRs`);

  for (const { word, isTrailer } of references) {
    const dependency = namedNumber(word, pr.repo, github.connection.endpoints.webHost);
    if (!dependency && isTrailer)
      return hold(`It depends on ${shorten(oneLine(word), 100)}, which is no PR on this host`);
    if (!dependency || sameName(prRef(dependency), prRef(pr))) continue;
    const ref = prRef(dependency);
    const status = await readStatus(github, dependency);
    if (status.state === "unseen")
      return hold(`It depends on ${ref}, which does not exist or which the token cannot see`);
    if (status.state === "closed unmerged") return hold(`It depends on ${ref}, which was closed without merging`);
    if (status.state !== "open") continue;
    const command = status.isIssue
      ? `gh issue view ${dependency.number} --repo ${dependency.repo}`
      : `jouet wait pr ${ref} --until merged`;
    return {
      ...held("depends_on", `It depends on ${ref}, which is still open`, command, "wait"),
      awaitedPath: status.path,
    };
  }
  return undefined;
};
