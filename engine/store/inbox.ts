import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, Entries } from "./entries.ts";
import { batched } from "./group-commit.ts";
import { LEASE_MS } from "./leases.ts";
import { placeholders, type Query, type Sql, valueRows } from "./sql.ts";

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

type SignedDelivery = Delivery & { signature: string };

const insert = async (query: Query, deliveries: Delivery[]): Promise<void> => {
  const rows = await query<{ seq: number; guid: string }>(
    `INSERT INTO inbox (guid, event, tries, due_at) VALUES ${valueRows(deliveries, "?, ?, 0, 0")} RETURNING seq, guid`,
    ...deliveries.flatMap(({ guid, event }) => [guid, event]),
  );
  const seqs = new Map(rows.map(({ seq, guid }) => [guid, seq]));
  for (const { guid, body } of deliveries) await query("INSERT INTO bodies VALUES (?, ?)", seqs.get(guid) ?? 0, body);
};

const acceptTogether = batched(async (query, deliveries: SignedDelivery[]): Promise<boolean[]> => {
  const known = await accepted.taken(
    query,
    deliveries.flatMap(({ guid, signature }) => [guid, signature]),
  );
  const added = new Map<string, number>();
  const add = (id: string): boolean => !known.has(id) && !added.has(id) && Boolean(added.set(id, 1));
  const areNew = deliveries.map(({ guid, signature }) => add(guid) && add(signature));
  await accepted.setMany(query, added);
  const fresh = deliveries.filter((_, at) => areNew[at]);
  if (fresh.length > 0) await insert(query.locking(), fresh);
  return areNew;
});

/**
 * Keeps a webhook until it is settled, and says whether it was new.
 * The signature is remembered too, because it covers no header, so a replayed body can come under any ID.
 */
export const accept = (sql: Sql, delivery: Delivery, signature: string): Promise<boolean> =>
  acceptTogether(sql, { ...delivery, signature });

const DUE =
  "SELECT seq, guid, event, tries FROM inbox WHERE due_at <= now_ms() ORDER BY due_at, seq LIMIT ? FOR UPDATE SKIP LOCKED";

/** The oldest deliveries that are due. One that is neither settled nor postponed is offered again after `leaseMs`. */
export const take = async (sql: Sql, most: number, leaseMs = LEASE_MS): Promise<TakenDelivery[]> => {
  if ((await sql.read(DUE, 1)).length === 0) return [];
  return sql.write(async (query) => {
    const byRow = query.locking();
    const due = await byRow<Omit<TakenDelivery, "body">>(DUE, most);
    if (due.length === 0) return [];
    const seqs = due.map(({ seq }) => seq);
    const isTaken = `seq IN (${placeholders(seqs)})`;
    await byRow(`UPDATE inbox SET due_at = now_ms() + ? WHERE ${isTaken}`, leaseMs, ...seqs);
    const rows = await byRow<{ seq: number; body: Buffer }>(`SELECT seq, body FROM bodies WHERE ${isTaken}`, ...seqs);
    const bodies = new Map(rows.map(({ seq, body }) => [seq, body]));
    return due.flatMap((delivery) => {
      const body = bodies.get(delivery.seq);
      return body ? { ...delivery, body } : [];
    });
  });
};

/** Removes a delivery in the transaction that queues its fires. False if another service was first. */
export const settle = async (query: Query, { seq }: TakenDelivery): Promise<boolean> => {
  const byRow = query.locking();
  const removed = await byRow("DELETE FROM inbox WHERE seq = ? RETURNING seq", seq);
  await byRow("DELETE FROM bodies WHERE seq = ?", seq);
  return removed.length > 0;
};

export const postpone = async (sql: Sql, { seq, tries }: TakenDelivery, ms: number): Promise<void> => {
  const text = "UPDATE inbox SET due_at = now_ms() + ?, tries = ? WHERE seq = ?";
  await sql.write((query) => query.locking()(text, ms, tries, seq));
};

/** Offers every delivery again now. A service alone on its store does so at start, as no other can hold one. */
export const offerAll = (sql: Sql): Promise<unknown> =>
  sql.write((query) => query("UPDATE inbox SET due_at = 0 WHERE due_at > 0"));

export const inboxSize = async (sql: Sql): Promise<number> =>
  (await sql.read<{ size: number }>("SELECT count(*) AS size FROM inbox"))[0]?.size ?? 0;
