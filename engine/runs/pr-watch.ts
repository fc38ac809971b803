import { unlessAborted } from "../../runtime/base/abort.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { API_LAG_MS } from "../../runtime/github/api/lag.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import type { Bus } from "../background/bus.ts";
import { waitAtMost } from "../background/timer.ts";

/** However many events come, a waiting run reads its PR no more often than this. */
const SHORTEST_PAUSE_MS = 250;
/** Between webhooks, all waiting runs together poll about twice a second at most. */
const PAUSE_PER_WAITER_MS = 500;
const LONGEST_PAUSE_MS = 300_000;

interface WatchDependencies {
  bus: Bus;
  clock: Clock;
  settings: { receivesWebhooks: boolean };
}

/** Ends a waiting run's pause when something happens to its PR. An event between two pauses ends the next one. */
export class PrWatch {
  readonly #parts: WatchDependencies;
  #stopListening: (() => void) | undefined;
  #hasChanged = false;
  #wasWoken = false;
  #endPause: (() => void) | undefined;

  constructor(parts: WatchDependencies) {
    this.#parts = parts;
  }

  follow({ repo, number, headOid, base }: Snapshot): void {
    this.close();
    this.#stopListening = this.#parts.bus.on("wake", (wake) => {
      const isRelated = wake.number === number || wake.commit === headOid || wake.base === base;
      if (!isRelated || !sameName(wake.repo, repo)) return;
      this.#hasChanged = true;
      this.#endPause?.();
    });
  }

  async pause(ms: number, leftMs: number, signal: AbortSignal): Promise<void> {
    const { bus, clock, settings } = this.#parts;
    // With webhooks, polling is only a safety net, so it slows down as more runs wait.
    const fairMs = settings.receivesWebhooks ? bus.listenerCount("wake") * PAUSE_PER_WAITER_MS : 0;
    const quietMs = Math.max(ms, Math.min(fairMs, LONGEST_PAUSE_MS));
    // The API can be behind its own webhook, so a run that was woken reads its PR again soon.
    const longest = Math.min(this.#wasWoken ? API_LAG_MS : quietMs, leftMs);
    await clock.sleep(Math.min(SHORTEST_PAUSE_MS, longest), signal);
    if (!this.#hasChanged) {
      const woken = new Promise<void>((resolve) => {
        this.#endPause = resolve;
      });
      await waitAtMost(clock, longest - SHORTEST_PAUSE_MS, unlessAborted(woken, signal));
    }
    signal.throwIfAborted();
    this.#wasWoken = this.#hasChanged;
    this.#hasChanged = false;
  }

  close(): void {
    this.#stopListening?.();
  }
}
