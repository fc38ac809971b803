import type { Shape } from "../../runtime/github/api/shape.ts";
import { decode, type Encoded, type Format, type Stored, UnreadableValueError } from "./format.ts";
import { inParts, placeholders, type Query, type Sql, valueRows } from "./sql.ts";

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

export interface EntryOptions<Value> extends Omit<Format<Value>, "shape"> {
  /** How long an entry lasts from when it was set. Without it, entries last for ever. */
  lifeMs?: number;
  /** What an unreadable entry counts as. Without it, `get` throws and `all` leaves the entry out. */
  ifUnreadable?: (key: string, error: Error) => Stored<Value> | undefined;
  /**
   * Keys that start with the same words, this many, share one lock. A write that lists or deletes the keys of such a
   * start then locks only those, where it would otherwise lock every key.
   */
  wordsInLock?: number;
}

/** For values whose loss costs little, because they are soon made again. */
export const DISPOSABLE = { ifUnreadable: (): undefined => undefined };

const UNEXPIRED = "(expires_at IS NULL OR expires_at > ?)";
const LAST_CHARACTER = "\u{10ffff}";

type Row = Encoded & { key: string };

/**
 * One kind of small JSON value, kept by key in the table `entries` and checked when read.
 * A write locks each key that it reads or changes, present or not, until it commits.
 */
export class Entries<Value> {
  readonly #prefix: string;
  readonly #format: Format<Value> & EntryOptions<Value>;

  constructor(kind: string, shape: Shape<Value>, options: EntryOptions<NoInfer<Value>> = {}) {
    this.#prefix = `${kind}:`;
    this.#format = { shape, ...options };
  }

  async get(query: Query, key: string): Promise<Stored<Value> | undefined> {
    const [row] = await this.#select(query, [key]);
    return row && this.#read(query, key, row, !this.#format.ifUnreadable);
  }

  /** Like `get` for each key, in few statements. */
  async getMany(query: Query, keys: string[]): Promise<Map<string, Stored<Value>>> {
    return this.#readAll(query, await this.#selectMany(query, keys), !this.#format.ifUnreadable);
  }

  /** Whether the key is taken, even by an unreadable value. */
  async has(query: Query, key: string): Promise<boolean> {
    return (await this.#select(query, [key])).length > 0;
  }

  /** Those of the keys that are taken. */
  async taken(query: Query, keys: string[]): Promise<Set<string>> {
    return new Set((await this.#selectMany(query, keys)).map(({ key }) => key.slice(this.#prefix.length)));
  }

  /** Locks the keys that no other write is using, and gives the others. It is not for entries with `wordsInLock`. */
  async tryLock(query: Query, keys: string[]): Promise<string[]> {
    const busy = keys.length > 0 ? await query.tryLocking(...keys.map((key) => [this.#prefix, key] as const)) : [];
    return busy.map(([, key = ""]) => key);
  }

  set(query: Query, key: string, value: Stored<Value>, lifeMs = this.#format.lifeMs): Promise<void> {
    return this.setMany(query, new Map([[key, value]]), lifeMs);
  }

  async setMany(query: Query, values: Map<string, Stored<Value>>, lifeMs = this.#format.lifeMs): Promise<void> {
    const { version = 1 } = this.#format;
    const expiresAt = lifeMs === undefined ? null : query.clock.now() + lifeMs;
    for (const keys of inParts([...values.keys()])) {
      await this.#locking(query, keys)(
        `INSERT INTO entries (key, value, version, expires_at) VALUES ${valueRows(keys, "?, ?, ?, ?")}
        ON CONFLICT (key) DO UPDATE SET value = excluded.value, version = excluded.version, expires_at = excluded.expires_at`,
        ...keys.flatMap((key) => [this.#prefix + key, JSON.stringify(values.get(key)), version, expiresAt]),
      );
    }
  }

  async delete(query: Query, key: string): Promise<void> {
    await this.#locking(query, [key])("DELETE FROM entries WHERE key = ?", this.#prefix + key);
  }

  /** Deletes every entry whose key starts with `start`, readable or not. */
  async deleteAll(query: Query, start = ""): Promise<void> {
    const from = this.#prefix + start;
    await this.#lockingAll(query, start)("DELETE FROM entries WHERE key >= ? AND key < ?", from, from + LAST_CHARACTER);
  }

  /** Every entry whose key starts with `start`. */
  async all(query: Query, start = ""): Promise<Map<string, Stored<Value>>> {
    const from = this.#prefix + start;
    const rows = await this.#lockingAll(query, start)<Row>(
      `SELECT key, value, version FROM entries WHERE key >= ? AND key < ? AND ${UNEXPIRED} ORDER BY key`,
      ...[from, from + LAST_CHARACTER, query.clock.now()],
    );
    return this.#readAll(query, rows, false);
  }

  /** Changes an entry in a transaction of its own. */
  update(sql: Sql, key: string, change: (old: Stored<Value> | undefined) => Stored<Value>): Promise<Stored<Value>> {
    return sql.write(async (query) => {
      const value = change(await this.get(query, key));
      await this.set(query, key, value);
      return value;
    });
  }

  #locking(query: Query, keys: string[]): Query {
    const { wordsInLock } = this.#format;
    const names = wordsInLock ? keys.map((key) => key.split(" ", wordsInLock).join(" ")) : keys;
    return query.locking(...names.map((name) => [this.#prefix, name] as const));
  }

  #lockingAll(query: Query, start: string): Query {
    const { wordsInLock = Infinity } = this.#format;
    return start.split(" ").length > wordsInLock ? this.#locking(query, [start]) : query.locking([this.#prefix]);
  }

  #select(query: Query, keys: string[]): Promise<Row[]> {
    const text = `SELECT key, value, version FROM entries WHERE key IN (${placeholders(keys)}) AND ${UNEXPIRED}`;
    return this.#locking(query, keys)(text, ...keys.map((key) => this.#prefix + key), query.clock.now());
  }

  async #selectMany(query: Query, keys: string[]): Promise<Row[]> {
    return (await Promise.all(inParts(keys).map((some) => this.#select(query, some)))).flat();
  }

  #readAll(query: Query, rows: Row[], mustBeReadable: boolean): Map<string, Stored<Value>> {
    const found = new Map<string, Stored<Value>>();
    for (const row of rows) {
      const key = row.key.slice(this.#prefix.length);
      const value = this.#read(query, key, row, mustBeReadable);
      if (value !== undefined) found.set(key, value);
    }
    return found;
  }

  #read(query: Query, key: string, row: Encoded, mustBeReadable: boolean): Stored<Value> | undefined {
    const value = decode(this.#format, row, `entry \`${this.#prefix}${key}\``);
    if (!(value instanceof UnreadableValueError)) return value;
    if (mustBeReadable) throw value;
    query.warn(value.message);
    return this.#format.ifUnreadable?.(key, value);
  }
}
