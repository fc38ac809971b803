import type { Query } from "./sql.ts";

// The table `waits` says what each parked run waits for. A topic names a PR, a commit, a base branch or a lane.

/** A change on GitHub, or what a run waits to see change. */
export interface Change {
  repo: string;
  number?: number | undefined;
  commit?: string | undefined;
  base?: string | undefined;
}

/** A commit goes by its first seven digits, which is all that `--sha` has to give. */
export const topicsOf = ({ repo, number, commit, base }: Change): string[] =>
  [number && `#${number}`, commit && `@${commit.slice(0, 7)}`, base && `:${base}`].flatMap((part) =>
    part ? repo.toLowerCase() + part : [],
  );

/** A run in the lane has ended, or has turned out to be a landing. */
export const laneTopic = (lane: string): string => `lane ${lane}`;

/** However soon a topic comes up, the run is not woken before `earliest`. */
export const addWaits = async (query: Query, seq: number, topics: string[], earliest: number): Promise<void> => {
  for (const topic of new Set(topics))
    await query("INSERT INTO waits (topic, seq, earliest) VALUES (?, ?, ?)", topic, seq, earliest);
};

export const deleteWaits = (query: Query, seq: number): Promise<unknown> =>
  query("DELETE FROM waits WHERE seq = ?", seq);

/** Makes the runs that wait for these topics due, and says whether there were any. */
export const wakeRuns = async (query: Query, topics: Iterable<string>): Promise<boolean> => {
  let hasWoken = false;
  for (const topic of topics) {
    const text = "DELETE FROM waits WHERE topic = ? RETURNING seq, earliest";
    for (const { seq, earliest } of await query<{ seq: number; earliest: number }>(text, topic)) {
      const at = Math.max(earliest, query.clock.now());
      await query("UPDATE runs SET not_before = ? WHERE seq = ? AND owner IS NULL AND not_before > ?", at, seq, at);
      hasWoken = true;
    }
  }
  return hasWoken;
};
