import { Cache } from "../../runtime/base/cache.ts";
import type { Sql } from "../store/sql.ts";
import { topicsOf, waitingRunEstimate, wakeRuns } from "../store/waits.ts";
import type { Bus } from "./bus.ts";
import { type Background, logFailure } from "./chore.ts";

const MAX_REMEMBERED = 20_000;
const COUNT_FRESH_MS = 2000;

/**
 * Wakes the parked runs that wait for a change on GitHub. A change can also come after a run has read its PR and before
 * it is parked, so the latest ones are remembered for that run to ask about.
 */
export class Waker {
  readonly #parts: Omit<Background, "clock"> & { sql: Sql; bus: Bus };
  /** By topic, the `changeCount` at its last change. Oldest first. */
  readonly #recent = new Map<string, number>();
  readonly #waitingRuns = new Cache<number>(COUNT_FRESH_MS);
  #changeCount = 0;
  #forgottenUntil = 0;
  /** The topics of a transaction that has been asked for and has not begun. */
  #gathering: Set<string> | undefined;

  constructor(parts: Omit<Background, "clock"> & { sql: Sql; bus: Bus }) {
    this.#parts = parts;
    parts.bus.on("wake", (change) => this.#wake(topicsOf(change)));
  }

  /** Gives a function that says whether any of some topics has come up since now. */
  watch(): (topics: string[]) => boolean {
    const since = this.#changeCount;
    return (topics) => topics.some((topic) => (this.#recent.get(topic) ?? this.#forgottenUntil) > since);
  }

  waitingRuns(): Promise<number> {
    return this.#waitingRuns.get("", () => waitingRunEstimate(this.#parts.sql.read));
  }

  #wake(topics: string[]): void {
    this.#changeCount++;
    for (const topic of topics) {
      this.#recent.delete(topic);
      this.#recent.set(topic, this.#changeCount);
      (this.#gathering ?? this.#askForTransaction()).add(topic);
    }
    for (const [topic, count] of this.#recent) {
      if (this.#recent.size <= MAX_REMEMBERED) break;
      this.#recent.delete(topic);
      this.#forgottenUntil = count;
    }
  }

  /** It is asked for at once, so it commits no later than the webhook leaves the inbox, and a crash loses no wake. */
  #askForTransaction(): Set<string> {
    const { sql, bus } = this.#parts;
    const topics = new Set<string>();
    const stopGathering = (): void => {
      if (this.#gathering === topics) this.#gathering = undefined;
    };
    this.#gathering = topics;
    sql
      .write((query) => {
        stopGathering();
        return wakeRuns(query, topics);
      })
      .then((hasWoken) => hasWoken && bus.send("queued", undefined))
      .catch((error: unknown) => logFailure(this.#parts, "waking parked runs", error))
      .finally(stopGathering);
    return topics;
  }
}
