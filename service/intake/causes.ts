import { Entries, MINUTE_MS } from "../store/entries.ts";
import type { Query } from "../store/sql.ts";

/** A chain of runs, each started by the write of the one before, is cut off at this length. */
export const MOST_DEPTH = 10;

export const LOOP_REASON = `cut off as a loop: our own writes have started ${MOST_DEPTH} runs in a row`;

interface Cause {
  /** Of the run that wrote. */
  depth: number;
  at: number;
  isMerge: boolean;
}

/** Our latest write to a PR or an issue, by `repo#number`, and to the rest of a repository, by `repo#`. */
const causes = new Entries<Cause>("cause", 5 * MINUTE_MS);

/** Notes a write before it is sent, since its webhook can come before its answer. */
export const noteCause = async (
  query: Query,
  url: string,
  run: { repo: string | null; pr: number | null; depth: number },
): Promise<void> => {
  const [, repo = run.repo, named] = url.match(/\/repos\/([^/]+\/[^/?]+)(?:\/(?:issues|pulls)\/(\d+))?/) ?? [];
  const isMerge = /\/merge(-async)?$/.test(url);
  const isGraphql = url.endsWith("/graphql");
  // A mutation names its subject by an ID that says nothing, and a merge also moves a branch.
  const subjects = [named ?? (isGraphql ? run.pr : undefined), (!named || isMerge) && ""].filter(
    (subject) => subject || subject === "",
  );
  for (const subject of repo ? subjects : [])
    await causes.set(query, `${repo?.toLowerCase()}#${subject}`, { depth: run.depth, at: Date.now(), isMerge });
};

/** How deep in a chain an event that we sent ourselves is. */
export const depthOf = async (
  query: Query,
  repo: string,
  number: number | undefined,
  isBaseMove: boolean,
): Promise<number> => {
  const at = (subject: number | ""): Promise<Cause | undefined> =>
    causes.get(query, `${repo.toLowerCase()}#${subject}`);
  const cause = (number !== undefined && !isBaseMove ? await at(number) : undefined) ?? (await at(""));
  // Each merge leaves one PR fewer, so merges that wake the next PR come to an end by themselves.
  return cause && !(isBaseMove && cause.isMerge) ? cause.depth + 1 : 0;
};
