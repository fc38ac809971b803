import type { Caps } from "./controls.ts";
import type { Query } from "./sql.ts";

export const ENDINGS = ["ok", "act", "waiting", "failed", "silent", "skipped", "interrupted"] as const;
export type Ending = (typeof ENDINGS)[number];
export type Status = "queued" | "running" | Ending;

/** The trigger of a run that `jouet automation run` or the dashboard started. */
export const BY_HAND = "manual";

export interface RunRow extends Caps {
  seq: number;
  id: string;
  /** The automation's key, which outlasts a repository's name. */
  key: string;
  automation: string;
  trigger_kind: string;
  repo: string | null;
  pr: number | null;
  /** Runs in one lane never overlap. */
  lane: string;
  /** Whose share of the service it uses. */
  tenant: string;
  collapses: 0 | 1;
  /** How many fires it stands for. */
  fires: number;
  /** How many of our own writes led to it, one causing the next. */
  depth: number;
  /** How many times in a row the service has looked again with no new event. */
  looks: number;
  /** Set on a schedule's late run: the slots that passed besides its own. */
  missed: number | null;
  status: Status;
  reason: string | null;
  exit_code: number | null;
  queued_at: number;
  started_at: number | null;
  duration_ms: number | null;
  attempts: number;
  /** Its place among the automation's runs, from 1. */
  number: number | null;
  owner: string | null;
}

/** What is too large to rewrite with every change of a run's row. Each is JSON. */
export type PartName = "fire" | "result" | "timeline" | "recording";

export const putPart = async (query: Query, seq: number, name: PartName, json: string): Promise<void> => {
  await query(
    "INSERT INTO run_parts VALUES (?, ?, ?) ON CONFLICT (seq, name) DO UPDATE SET value = excluded.value",
    seq,
    name,
    json,
  );
};

export const getPart = async <T>(query: Query, seq: number, name: PartName): Promise<T | undefined> => {
  const [row] = await query<{ value: string }>("SELECT value FROM run_parts WHERE seq = ? AND name = ?", seq, name);
  return row && JSON.parse(row.value);
};

/** Postgres takes no NUL in text, and a reason may quote anything. */
export const storable = (text: string | undefined): string | null => text?.replaceAll("\0", "").slice(0, 2000) ?? null;
