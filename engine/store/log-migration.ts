import type { Query } from "./sql.ts";

// Schema 2 keeps one log for a run, where there were a timeline, a recording and the table `writes`.
// Like every migration this must never change, so it spells out the entries and shares no code with the log.

interface OldStep {
  at_ms: number;
  name: string;
  detail?: string;
  duration_ms?: number;
  error?: string;
}

interface OldRecording {
  routine: string;
  words: string[];
  cwd?: string;
  source?: string;
  answers?: object;
}

interface OldWrite {
  at: number;
  entry: string;
  outcome: string | null;
}

const RUNS_AT_ONCE = 200;

const stepEntry = ({ at_ms, name, detail, duration_ms: ms, error }: OldStep, start: number): object =>
  ms === undefined
    ? { kind: "note", at: start + at_ms, name, detail }
    : {
        kind: "call",
        at: start + at_ms,
        name,
        detail,
        ms,
        error: error === undefined ? undefined : { message: error },
      };

const recordingEntries = ({ routine, words, cwd, source, answers }: OldRecording, at: number): object[] => {
  const kept = { kind: "call", at, ms: 0, isInternal: true, isKept: true };
  return [
    ...(source ? [{ ...kept, name: "routine", value: { name: routine, source } }] : []),
    { ...kept, name: "arguments", value: { routine, words, cwd } },
    answers
      ? { kind: "fixture", part: answers, depth: 1, earlier: "replaced" }
      : { kind: "gap", of: "fixture", why: "its answers came to more than 1 MiB" },
  ];
};

const writeEntries = (writes: OldWrite[]): object[] =>
  writes.flatMap(({ at, entry, outcome }, write) => [
    { kind: "write", at, summary: entry },
    ...(outcome === null ? [] : [{ kind: "answer", write, outcome }]),
  ]);

const partEntries = ({ name, value }: { name: string; value: string }, start: number): object[] => {
  try {
    const part = JSON.parse(value);
    return name === "recording" ? recordingEntries(part, start) : part.map((step: OldStep) => stepEntry(step, start));
  } catch {
    return [{ kind: "note", at: start, name: `its ${name} was damaged` }];
  }
};

export const moveIntoLogs = async (query: Query): Promise<void> => {
  const OLD_PARTS = "name IN ('timeline', 'recording')";
  for (let after = 0; ; ) {
    const runs = await query<{ seq: number; start: number }>(
      "SELECT seq, coalesce(started_at, queued_at) AS start FROM runs WHERE seq > ? ORDER BY seq LIMIT ?",
      ...[after, RUNS_AT_ONCE],
    );
    const last = runs.at(-1)?.seq;
    if (last === undefined) break;
    const range = "seq > ? AND seq <= ?";
    type Part = { seq: number; name: string; value: string };
    const parts = await query<Part>(
      `SELECT seq, name, value FROM run_parts WHERE ${range} AND ${OLD_PARTS}`,
      after,
      last,
    );
    const allWrites = await query<OldWrite & { seq: number }>(
      `SELECT * FROM writes WHERE ${range} ORDER BY id`,
      after,
      last,
    );
    for (const { seq, start } of runs) {
      const writes = allWrites.filter((write) => write.seq === seq);
      const entries = [
        ...parts.filter((part) => part.seq === seq).flatMap((part) => partEntries(part, start)),
        ...writeEntries(writes),
      ];
      if (entries.length === 0) continue;
      const gap = { kind: "gap", of: "results", why: "an earlier jouet started it, and kept no results" };
      await query(
        "INSERT INTO run_log (seq, position, value, version, has_write) VALUES (?, 0, ?, 1, ?)",
        ...[seq, JSON.stringify([...entries, gap]), Number(writes.length > 0)],
      );
      if (writes.length > 0) await query("UPDATE runs SET has_log = 1 WHERE seq = ?", seq);
    }
    // As it goes, so that SQLite can use the space again.
    await query(`DELETE FROM run_parts WHERE ${range} AND ${OLD_PARTS}`, after, last);
    after = last;
  }
};
