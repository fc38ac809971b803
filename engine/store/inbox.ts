import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, Entries } from "./entries.ts";
import { LEASE_MS } from "./leases.ts";
import type { Query, Sql } from "./sql.ts";

export interface Delivery {
  guid: string;
  event: string;
  body: Buffer;
}

export interface TakenDelivery extends Delivery {
  seq: number;
  tries: number;
}

/** The IDs and signatures of deliveries, kept well past the week in which GitHub can redeliver. */
const accepted = new Entries("delivery", is.number, { lifeMs: 30 * DAY_MS });

export const wasAccepted = (query: Query, id: string): Promise<boolean> => accepted.has(query, id);

/**
 * Keeps a webhook until it is settled, and says whether it was new.
 * The signature is remembered too, because it covers no header, so a replayed body can come under any ID.
 */
export const accept = (sql: Sql, { guid, event, body }: Delivery, signature: string): Promise<boolean> =>
  sql.write(async (query) => {
    if (await wasAccepted(query, guid)) return false;
    await accepted.set(query, guid, 1);
    if (await wasAccepted(query, signature)) return false;
    await accepted.set(query, signature, 1);
    const [row] = await query<{ seq: number }>(
      "INSERT INTO inbox (guid, event, tries, due_at) VALUES (?, ?, 0, 0) RETURNING seq",
      guid,
      event,
    );
    await query("INSERT INTO bodies VALUES (?, ?)", row?.seq ?? 0, body);
    return true;
  });

/** The oldest deliveries that are due. One that is neither settled nor postponed is offered again after `leaseMs`. */
export const take = async (sql: Sql, most: number, leaseMs = LEASE_MS): Promise<TakenDelivery[]> => {
  const due = (query: Query, limit: number): Promise<Omit<TakenDelivery, "body">[]> =>
    query("SELECT seq, guid, event, tries FROM inbox WHERE due_at <= now_ms() ORDER BY due_at, seq LIMIT ?", limit);
  if ((await due(sql.read, 1)).length === 0) return [];
  return sql.write(async (query) => {
    const taken: TakenDelivery[] = [];
    for (const row of await due(query, most)) {
      await query("UPDATE inbox SET due_at = now_ms() + ? WHERE seq = ?", leaseMs, row.seq);
      const [stored] = await query<{ body: Buffer }>("SELECT body FROM bodies WHERE seq = ?", row.seq);
      if (stored) taken.push({ ...row, ...stored });
    }
    return taken;
  });
};

/** Removes a delivery in the transaction that queues its fires. False if another service was first. */
export const settle = async (query: Query, { seq }: TakenDelivery): Promise<boolean> => {
  await query("DELETE FROM bodies WHERE seq = ?", seq);
  return (await query("DELETE FROM inbox WHERE seq = ? RETURNING seq", seq)).length > 0;
};

export const postpone = async (sql: Sql, { seq, tries }: TakenDelivery, ms: number): Promise<void> => {
  await sql.write((query) => query("UPDATE inbox SET due_at = now_ms() + ?, tries = ? WHERE seq = ?", ms, tries, seq));
};

/** Offers every delivery again now. A service alone on its store does so at start, as no other can hold one. */
export const offerAll = (sql: Sql): Promise<unknown> =>
  sql.write((query) => query("UPDATE inbox SET due_at = 0 WHERE due_at > 0"));

export const inboxSize = async (sql: Sql): Promise<number> =>
  (await sql.read<{ size: number }>("SELECT count(*) AS size FROM inbox"))[0]?.size ?? 0;
