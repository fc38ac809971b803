import type { Env, Outcome } from "../../runtime/base/host.ts";
import { formatElapsed } from "../../runtime/base/text/duration.ts";
import { alignColumns, shorten } from "../../runtime/base/text/words.ts";
import { type RunView, recentRuns, viewOf } from "../store/history.ts";
import type { Sql } from "../store/sql.ts";

export const MOST_LISTED = 10_000;

export const subjectOf = ({ repo, pr }: Pick<RunView, "repo" | "pr">): string =>
  repo ? `${repo}${pr ? `#${pr}` : ""}` : "";

export const withoutMilliseconds = (iso: string): string => iso.replace(/\.\d+Z/, "Z");

export const durationText = (ms: number | undefined): string =>
  ms === undefined ? "" : ms < 1000 ? `${ms}ms` : formatElapsed(ms);

/** The reason, or the last thing that the run said. */
export const gistOf = ({ reason, output = "" }: RunView): string =>
  shorten((reason ?? output.trim().split("\n").at(-1) ?? "").slice(0, 200), 80);

const cells = (run: RunView): string[] => [
  run.id,
  withoutMilliseconds(run.started_at ?? run.queued_at),
  run.automation,
  run.trigger,
  subjectOf(run),
  run.status,
  durationText(run.duration_ms),
  gistOf(run),
];

/** The key of an operator's automation is its name, so one with a history is found without reading the file, even if removed. */
const keyOf = async (sql: Sql, env: Env, name: string): Promise<string> => {
  if (!name.includes("/") && (await recentRuns(sql.read, name, 1)).length > 0) return name;
  const { findAutomation, openAutomationAdmin } = await import("./admin.ts");
  return findAutomation(await openAutomationAdmin(env, sql), name).key;
};

/** `jouet automation runs`. */
export const listRuns = async (sql: Sql, env: Env, name: string | undefined, limit: number): Promise<Outcome> => {
  const { read } = sql;
  const key = name === undefined ? undefined : await keyOf(sql, env, name);
  const runs: RunView[] = [];
  for (const row of await recentRuns(read, key, Math.min(limit, MOST_LISTED))) runs.push(await viewOf(read, row));
  return { exitCode: 0, json: { runs }, text: alignColumns(runs.map(cells)).join("\n") || "no runs yet" };
};
