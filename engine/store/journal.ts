import { storable } from "./run-row.ts";
import type { Query } from "./sql.ts";

// The journal is the table `writes`. A run adds a row before each write that it sends, and is then never repeated.

/** Journals a write that the run `seq` is about to send, and gives the ID for `journalOutcome`. */
export const journalWrite = async (query: Query, seq: number, entry: string): Promise<number | undefined> => {
  const text = "INSERT INTO writes (seq, at, entry) VALUES (?, ?, ?) RETURNING id";
  return (await query<{ id: number }>(text, seq, query.clock.now(), storable(entry)))[0]?.id;
};

export const journalOutcome = (query: Query, id: number, outcome: string): Promise<unknown> =>
  query("UPDATE writes SET outcome = ? WHERE id = ?", outcome, id);
