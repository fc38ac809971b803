import { oneLine, shorten } from "../../text/words.ts";
import type { GitHub } from "../client.ts";
import { unexpectedStatus } from "../failures.ts";
import { ghPr } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import * as is from "../shape.ts";
import { namedNumber, type PrNumber, prRef, sameName } from "../target.ts";
import { type Landing, type Stuck, stuck } from "./landing.ts";

// A description's `Depends-On: #6` holds a PR until that one is merged.

const MAX_DEPENDENCIES = 20;

const MENTION = /depends[- _](up)?on/i;

/** The REST paths that may describe it: it is a PR, or else an issue. */
const pathsOf = ({ repo, number }: PrNumber): string[] => [
  `/repos/${repo}/pulls/${number}`,
  `/repos/${repo}/issues/${number}`,
];

const Dependency = is.object({
  state: is.string,
  merged_at: is.nullish(is.time),
  pull_request: is.nullish(is.object({})),
});

type State = "done" | "open" | "closed unmerged" | "unseen";

const stateOf = async (github: GitHub, dependency: PrNumber): Promise<{ state: State; path: string }> => {
  for (const path of pathsOf(dependency)) {
    const answer = await github.get(path);
    if (answer.status === 403 || answer.status === 404) continue;
    if (answer.status !== 200) throw unexpectedStatus(answer, path);
    const { state, merged_at, pull_request } = is.checked(Dependency, answer.body, `GET ${path}`);
    if (pull_request) break;
    if (state !== "closed") return { state: "open", path };
    return { state: merged_at || path.includes("/issues/") ? "done" : "closed unmerged", path };
  }
  return { state: "unseen", path: "" };
};

/** Holds a PR whose description names another that is not merged, or an issue that is not closed. */
export const dependsOnHold = async (landing: Landing, pr: Snapshot, body: string): Promise<Stuck | undefined> => {
  if (!MENTION.test(body)) return undefined;
  const references = (await import("./dependency-lines.ts")).referencesIn(body);
  const hold = (reason: string): Stuck => stuck("depends_on", reason, ghPr("edit", pr));
  if (references.length > MAX_DEPENDENCIES) return hold(`It depends on more than the limit of ${MAX_DEPENDENCIES} PRs`);

  const github = await landing.host.github();
  for (const { word, isTrailer } of references) {
    const dependency = namedNumber(word, pr.repo, github.connection.endpoints.webHost);
    if (!dependency && isTrailer)
      return hold(`It depends on ${shorten(oneLine(word), 100)}, which is no PR on this host`);
    if (!dependency || sameName(prRef(dependency), prRef(pr))) continue;
    const ref = prRef(dependency);
    const { state, path } = await stateOf(github, dependency);
    if (state === "unseen") return hold(`It depends on ${ref}, which does not exist or which the token cannot see`);
    if (state === "closed unmerged") return hold(`It depends on ${ref}, which was closed without merging`);
    if (state === "done") continue;
    landing.awaitedPath = path;
    const command = path.includes("/issues/")
      ? `gh issue view ${dependency.number} --repo ${dependency.repo}`
      : `jouet wait pr ${ref} --until merged`;
    return stuck("depends_on", `It depends on ${ref}, which is still open`, command, "wait");
  }
  return undefined;
};
