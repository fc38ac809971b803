import type { Shape } from "../../runtime/github/api/shape.ts";
import { decode, type Encoded, type Format, type Stored, UnreadableValueError } from "./format.ts";
import type { Query, Sql } from "./sql.ts";

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

export interface EntryOptions<Value> extends Omit<Format<Value>, "shape"> {
  /** How long an entry lasts from when it was set. Without it, entries last for ever. */
  lifeMs?: number;
  /** What an unreadable entry counts as. Without it, `get` throws and `all` leaves the entry out. */
  ifUnreadable?: (key: string, error: Error) => Stored<Value> | undefined;
}

/** For values whose loss costs little, because they are soon made again. */
export const DISPOSABLE = { ifUnreadable: (): undefined => undefined };

const UNEXPIRED = "(expires_at IS NULL OR expires_at > ?)";
const LAST_CHARACTER = "\u{10ffff}";

/** One kind of small JSON value, kept by key in the table `entries` and checked when read. */
export class Entries<Value> {
  readonly #prefix: string;
  readonly #format: Format<Value> & EntryOptions<Value>;

  constructor(kind: string, shape: Shape<Value>, options: EntryOptions<NoInfer<Value>> = {}) {
    this.#prefix = `${kind}:`;
    this.#format = { shape, ...options };
  }

  async get(query: Query, key: string): Promise<Stored<Value> | undefined> {
    const [row] = await this.#select(query, key);
    return row && this.#read(query, key, row, !this.#format.ifUnreadable);
  }

  /** Whether the key is taken, even by an unreadable value. */
  async has(query: Query, key: string): Promise<boolean> {
    return (await this.#select(query, key)).length > 0;
  }

  async set(query: Query, key: string, value: Stored<Value>, lifeMs = this.#format.lifeMs): Promise<void> {
    await query(
      `INSERT INTO entries (key, value, version, expires_at) VALUES (?, ?, ?, ?)
      ON CONFLICT (key) DO UPDATE SET value = excluded.value, version = excluded.version, expires_at = excluded.expires_at`,
      this.#prefix + key,
      JSON.stringify(value),
      this.#format.version ?? 1,
      lifeMs === undefined ? null : query.clock.now() + lifeMs,
    );
  }

  async delete(query: Query, key: string): Promise<void> {
    await query("DELETE FROM entries WHERE key = ?", this.#prefix + key);
  }

  /** Deletes every entry whose key starts with `start`, readable or not. */
  async deleteAll(query: Query, start = ""): Promise<void> {
    const from = this.#prefix + start;
    await query("DELETE FROM entries WHERE key >= ? AND key < ?", from, from + LAST_CHARACTER);
  }

  /** Every entry whose key starts with `start`. */
  async all(query: Query, start = ""): Promise<Map<string, Stored<Value>>> {
    const from = this.#prefix + start;
    const rows = await query<Encoded & { key: string }>(
      `SELECT key, value, version FROM entries WHERE key >= ? AND key < ? AND ${UNEXPIRED} ORDER BY key`,
      ...[from, from + LAST_CHARACTER, query.clock.now()],
    );
    const found = new Map<string, Stored<Value>>();
    for (const row of rows) {
      const key = row.key.slice(this.#prefix.length);
      const value = this.#read(query, key, row, false);
      if (value !== undefined) found.set(key, value);
    }
    return found;
  }

  /** Changes an entry in a transaction of its own. */
  update(sql: Sql, key: string, change: (old: Stored<Value> | undefined) => Stored<Value>): Promise<Stored<Value>> {
    return sql.write(async (query) => {
      const value = change(await this.get(query, key));
      await this.set(query, key, value);
      return value;
    });
  }

  #select(query: Query, key: string): Promise<Encoded[]> {
    const text = `SELECT value, version FROM entries WHERE key = ? AND ${UNEXPIRED}`;
    return query(text, this.#prefix + key, query.clock.now());
  }

  #read(query: Query, key: string, row: Encoded, mustBeReadable: boolean): Stored<Value> | undefined {
    const value = decode(this.#format, row, `entry \`${this.#prefix}${key}\``);
    if (!(value instanceof UnreadableValueError)) return value;
    if (mustBeReadable) throw value;
    query.warn(value.message);
    return this.#format.ifUnreadable?.(key, value);
  }
}
