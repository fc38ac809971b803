import { prRef } from "../../runtime/github/api/target.ts";
import type { Verdict } from "../../runtime/github/pr/judge.ts";
import { verdictOf } from "../../runtime/report/blocks.ts";
import type { Observer } from "../../runtime/report/observer.ts";
import { DAY_MS, Entries } from "../store/entries.ts";
import type { RunRow } from "../store/run-row.ts";
import type { Sql } from "../store/sql.ts";

/** An open PR that an automation looked at, and what it was last waiting for. */
export interface Watched {
  ref: string;
  title: string;
  url: string;
  automation: string;
  run: string;
  verdict: Verdict;
  /** When the verdict came to be this one. */
  since: number;
}

/** By lane. One that no run has looked at for a day is no longer being watched. */
export const watched = new Entries<Watched>("watched", DAY_MS);

export const noteWatched = async (sql: Sql, run: RunRow, observer: Observer): Promise<void> => {
  const judged = run.repo && run.pr ? observer.judged.get(prRef({ repo: run.repo, number: run.pr })) : undefined;
  if (!judged) return;
  const { pr } = judged;
  const verdict = verdictOf(observer, judged);
  const isOver = ["merged", "closed"].includes(verdict.action) || observer.landed.get(prRef(pr))?.result === "skipped";
  await sql.write(async (query) => {
    const old = await watched.get(query, run.lane);
    const since = old?.verdict.action === verdict.action ? old.since : query.clock.now();
    if (isOver) await watched.delete(query, run.lane);
    else
      await watched.set(query, run.lane, {
        ref: prRef(pr),
        title: pr.title,
        url: pr.url,
        automation: run.automation,
        run: run.id,
        verdict,
        since,
      });
  });
};
