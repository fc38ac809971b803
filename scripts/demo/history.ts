import { randomUUID } from "node:crypto";
import { openStore } from "../../engine/store/open.ts";
import { putPart } from "../../engine/store/run-parts.ts";
import type { Ending } from "../../engine/store/run-row.ts";
import type { User } from "./user.ts";

export interface PastRun {
  automation: string;
  trigger: string;
  status: Ending;
  agoMs: number;
  output: string;
}

/** Puts finished runs, oldest first, in the user's store: what a service would have taken days to make. */
export const addHistory = async ({ env }: Pick<User, "env">, runs: PastRun[]): Promise<void> => {
  const sql = await openStore(env);
  const now = Date.now();
  await sql.write(async (query) => {
    for (const { automation, trigger, status, agoMs, output } of runs) {
      const [row] = await query<{ seq: number }>(
        `INSERT INTO runs (id, automation_key, automation, trigger_kind, repo, lane, tenant, is_collapsible, fire_count,
          chain_depth, recheck_count, status, queued_at, started_at, duration_ms, is_claimable, not_before, attempts, size_bytes)
        VALUES (?, ?, ?, ?, 'acme/widgets', ?, 'acme/widgets', 0, 1, 0, 0, ?, ?, ?, 420, 0, 0, 1, 0) RETURNING seq`,
        ...[randomUUID(), automation, automation, trigger, automation, status, now - agoMs, now - agoMs],
      );
      await putPart(query, row?.seq ?? 0, "result", JSON.stringify({ output }));
    }
  });
  await sql.close();
};
