import type { Lock } from "./sql.ts";

/** The lock above all others. */
const WHOLE_STORE = "";

/** Past this many keys of one kind, the kind is locked in their place, since Postgres has room for a few thousand locks. */
const MOST_KEYS_OF_A_KIND = 200;

/** A lock's name, and whether it is exclusive. */
export type NamedLock = [name: string, isExclusive: boolean];

export const nameOf = ([kind, key]: Lock): string => (key === undefined ? kind : `${kind} ${key}`);

/**
 * The locks of a write or a transaction. They form a tree: the store, its kinds, and their keys.
 * An exclusive lock covers what is below it, and comes with shared locks on what is above it.
 */
export class LockSet {
  readonly #held = new Map<string, boolean>();
  readonly #keyCounts = new Map<string, number>();

  get size(): number {
    return this.#held.size;
  }

  /** Adds the locks, or that of the whole store. Gives what must be taken for them, in an order that all services share. */
  add(locks: readonly Lock[] | "whole store"): NamedLock[] {
    if (locks === "whole store") return this.#addNamed([[WHOLE_STORE, true]]);
    return this.#addNamed([[WHOLE_STORE, false], ...locks.flatMap((lock) => this.#namesOf(lock))]);
  }

  /** Adds every lock of another set. */
  addAll(other: LockSet): NamedLock[] {
    return this.#addNamed([...other.#held]);
  }

  conflictsWith(locks: NamedLock[]): boolean {
    return locks.some(([name, isExclusive]) => this.#held.get(name) || (isExclusive && this.#held.has(name)));
  }

  #namesOf(lock: Lock): NamedLock[] {
    const [kind, key] = lock;
    const name = nameOf(lock);
    if (this.#held.get(kind) || this.#held.get(name)) return [];
    const count = (this.#keyCounts.get(kind) ?? 0) + 1;
    this.#keyCounts.set(kind, count);
    if (key === undefined || count > MOST_KEYS_OF_A_KIND) return [[kind, true]];
    return [
      [kind, false],
      [name, true],
    ];
  }

  #addNamed(locks: NamedLock[]): NamedLock[] {
    const added = new Map<string, boolean>();
    for (const [name, isExclusive] of locks) {
      if (this.#held.get(WHOLE_STORE) || this.#held.get(name) || this.#held.get(name) === isExclusive) continue;
      this.#held.set(name, isExclusive);
      added.set(name, isExclusive);
    }
    return [...added].sort(([a], [b]) => (a < b ? -1 : 1));
  }
}
