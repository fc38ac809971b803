import { Entries, MINUTE_MS } from "../store/entries.ts";
import type { Query } from "../store/sql.ts";
import type { AutomationRegistry } from "./registry.ts";

/** Long enough to outlast an editor's save, or one service reading a change before another. */
const FADE_MS = 5 * MINUTE_MS;

const keyOf = (id: string): string => id.slice(0, id.indexOf(" "));

/** Tells the automations that a mistake may only have put out of action. They catch up once it is mended. */
const brokenIn = (registry: AutomationRegistry): ((key: string) => boolean) => {
  const names = new Set(registry.problems().map(({ automation }) => automation));
  return (key) => {
    const home = key.includes("/") ? registry.repository(Number.parseInt(key, 10)) : undefined;
    const problems = key.includes("/") ? (home?.problems ?? []) : registry.operatorProblems;
    const isUnread = !registry.byKey(key) && problems.some(({ automation }) => automation === undefined);
    return isUnread || names.has(home ? key.replace(/^\d+/, home.repo.name) : key);
  };
};

/** How far each trigger has got. An ID is an automation's key, a space, and what tells the trigger from its others. */
export class Cursors<T extends object> extends Entries<T & { isFading?: boolean }> {
  readonly #fading: Entries<T & { isFading: true }>;

  constructor(kind: string) {
    super(kind);
    this.#fading = new Entries(kind, FADE_MS);
  }

  /**
   * Gives every cursor, and lets those whose triggers are gone expire: one that comes back next month starts afresh,
   * and does not make up for the month.
   */
  async keepOnly(
    query: Query,
    registry: AutomationRegistry,
    isWanted: (id: string, cursor: T) => boolean,
  ): Promise<Map<string, T>> {
    const stored = await this.all(query);
    const isBroken = brokenIn(registry);
    for (const [id, cursor] of stored) {
      const isGone = !isWanted(id, cursor) && !isBroken(keyOf(id));
      if (isGone && !cursor.isFading) await this.#fading.set(query, id, { ...cursor, isFading: true });
      if (!isGone && cursor.isFading) await this.set(query, id, { ...cursor, isFading: false });
    }
    return stored;
  }
}
