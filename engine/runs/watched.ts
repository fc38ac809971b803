import { prRef } from "../../runtime/github/api/target.ts";
import { verdictOf } from "../../runtime/report/blocks.ts";
import type { Observer } from "../../runtime/report/observer.ts";
import type { RunRow } from "../store/run-row.ts";
import type { Sql } from "../store/sql.ts";
import { watchedPrs } from "../store/watched-prs.ts";

export const noteWatched = async (sql: Sql, run: RunRow, observer: Observer): Promise<void> => {
  const judged = run.repo && run.pr ? observer.judged.get(prRef({ repo: run.repo, number: run.pr })) : undefined;
  if (!judged) return;
  const { pr } = judged;
  const verdict = verdictOf(observer, judged);
  const isOver = ["merged", "closed"].includes(verdict.action) || observer.wasSkipped(prRef(pr));
  await sql.write(async (query) => {
    const old = await watchedPrs.get(query, run.lane);
    const since = old?.verdict.action === verdict.action ? old.since : query.clock.now();
    if (isOver) await watchedPrs.delete(query, run.lane);
    else
      await watchedPrs.set(query, run.lane, {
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
