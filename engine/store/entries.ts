import type { Query, Sql } from "./sql.ts";

/** Small JSON values by key, under one prefix: controls, tokens, cursors, saved state. */
export class Entries<T> {
  readonly #prefix: string;
  readonly #lifeMs: number | undefined;

  /** Entries last `lifeMs` from when they were set, or for ever. */
  constructor(kind: string, lifeMs?: number) {
    this.#prefix = `${kind}:`;
    this.#lifeMs = lifeMs;
  }

  async get(query: Query, key: string): Promise<T | undefined> {
    const [row] = await query<{ value: string }>(
      "SELECT value FROM entries WHERE key = ? AND (expires_at IS NULL OR expires_at > ?)",
      this.#prefix + key,
      query.clock.now(),
    );
    return row && JSON.parse(row.value);
  }

  async set(query: Query, key: string, value: T): Promise<void> {
    await query(
      "INSERT INTO entries VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at",
      this.#prefix + key,
      JSON.stringify(value),
      this.#lifeMs === undefined ? null : query.clock.now() + this.#lifeMs,
    );
  }

  async delete(query: Query, key: string): Promise<void> {
    await query("DELETE FROM entries WHERE key = ?", this.#prefix + key);
  }

  /** Every entry whose key starts with `start`. */
  async all(query: Query, start = ""): Promise<Map<string, T>> {
    const from = this.#prefix + start;
    const rows = await query<{ key: string; value: string }>(
      "SELECT key, value FROM entries WHERE key >= ? AND key < ? AND (expires_at IS NULL OR expires_at > ?) ORDER BY key",
      from,
      `${from}\u{10ffff}`,
      query.clock.now(),
    );
    return new Map(rows.map(({ key, value }) => [key.slice(this.#prefix.length), JSON.parse(value)]));
  }

  /** Changes an entry in a transaction of its own. */
  update(sql: Sql, key: string, change: (old: T | undefined) => T): Promise<T> {
    return sql.write(async (query) => {
      const value = change(await this.get(query, key));
      await this.set(query, key, value);
      return value;
    });
  }
}

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;
