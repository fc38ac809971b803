import { inParts, placeholders, type Query } from "./sql.ts";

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

const lockTopics = (query: Query, topics: string[]): Query =>
  query.locking(...topics.map((topic) => ["topic", topic] as const));

/** However soon a topic comes up, the run is not woken before `earliest`. */
export const addWaits = async (query: Query, seq: number, topics: string[], earliest: number): Promise<void> => {
  const locked = lockTopics(query, topics);
  for (const topic of new Set(topics))
    await locked("INSERT INTO waits (topic, seq, earliest) VALUES (?, ?, ?)", topic, seq, earliest);
};

/** For runs whose rows are locked. */
export const deleteWaits = async (query: Query, ...seqs: number[]): Promise<void> => {
  if (seqs.length > 0) await query(`DELETE FROM waits WHERE seq IN (${placeholders(seqs)})`, ...seqs);
};

/** A run's row is locked before its waits, as it is by a claim. */
const wake = async (transaction: Query, topics: string[], returning = ""): Promise<unknown[]> => {
  const query = lockTopics(transaction, topics);
  const isOfTopic = `topic IN (${placeholders(topics)})`;
  const now = query.clock.now();
  await query(
    `UPDATE runs SET not_before = CASE WHEN earliest > ? THEN earliest ELSE ? END FROM waits
    WHERE ${isOfTopic} AND runs.seq = waits.seq AND owner IS NULL AND not_before > earliest AND not_before > ?`,
    ...[now, now, ...topics, now],
  );
  return query(`DELETE FROM waits WHERE ${isOfTopic} ${returning}`, ...topics);
};

/** Makes the runs that wait for these topics due, and says whether there were any. */
export const wakeRuns = async (query: Query, topics: Iterable<string>): Promise<boolean> =>
  (await Promise.all(inParts([...topics]).map((some) => wake(query, some, "RETURNING seq")))).flat().length > 0;

/** Makes the runs that wait for a lane due. It asks for no answer, which would cost every run's end a round trip. */
export const wakeForLane = (query: Query, lane: string): Promise<unknown> => wake(query, [laneTopic(lane)]);

/** About how many runs wait for a change on GitHub, since most have three topics. */
export const waitingRunEstimate = async (query: Query): Promise<number> =>
  ((await query<{ count: number }>("SELECT count(*) AS count FROM waits"))[0]?.count ?? 0) / 3;
