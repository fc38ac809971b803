import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { tallyChecks } from "../../runtime/github/pr/tally.ts";
import type { JudgedPr } from "../../runtime/report/observer.ts";
import type { Repo } from "../github/repo.ts";
import { commitKey, filteredCommits, runningJobs } from "../store/ci-progress.ts";
import type { Sql } from "../store/sql.ts";

/**
 * Whether a run that waits for this PR has nothing to learn before the last of its jobs ends, which a webhook will tell.
 * A run that leaves some of those jobs out cannot wait so long, and this asks for it to be woken sooner.
 */
export const awaitsLastJob = async (
  sql: Sql,
  repo: Repo,
  pr: Snapshot,
  judged: JudgedPr | undefined,
): Promise<boolean> => {
  const commit = commitKey(repo.id, pr.headOid);
  const { pending } = tallyChecks(pr).counts;
  if (pending === 0) return false;
  if (!judged || judged.tally.counts.pending >= pending) return (await runningJobs.all(sql.read, commit)).size > 1;
  await sql.write((query) => filteredCommits.set(query, commit, 1));
  return false;
};
