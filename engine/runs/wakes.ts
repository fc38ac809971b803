import { unlessAborted } from "../../runtime/base/abort.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import type { Bus, Wake } from "../background/bus.ts";
import { waitAtMost } from "../background/timer.ts";

/** However many events come, a waiting run reads its PR no more often than this. */
const SHORTEST_PAUSE_MS = 250;
/** The API can be behind its own webhook, so a run that was woken reads its PR again soon. */
const PAUSE_AFTER_WAKE_MS = 2000;
/** Between webhooks, all waiting runs together poll about twice a second at most. */
const PAUSE_PER_WAITER_MS = 500;
const LONGEST_PAUSE_MS = 300_000;

type WatchedPr = Pick<Snapshot, "repo" | "number" | "headOid" | "base">;

const isAbout = ({ repo, number, commit, base }: Wake, pr: WatchedPr): boolean =>
  (number === pr.number || commit === pr.headOid || base === pr.base) && sameName(repo, pr.repo);

/** Ends the pauses of waiting runs when something happens to their PRs. */
export class Wakes {
  readonly #watches = new Set<PrWatch>();
  readonly #hasWebhooks: boolean;

  constructor(bus: Bus, hasWebhooks: boolean) {
    this.#hasWebhooks = hasWebhooks;
    bus.on("wake", (wake) => {
      for (const watch of this.#watches) watch.notify(wake);
    });
  }

  /** How long to pause when no event comes. With webhooks, polling is only a safety net, so it slows under load. */
  quietPause(ms: number): number {
    return this.#hasWebhooks ? Math.max(ms, Math.min(this.#watches.size * PAUSE_PER_WAITER_MS, LONGEST_PAUSE_MS)) : ms;
  }

  set(watch: PrWatch, isOn: boolean): void {
    if (isOn) this.#watches.add(watch);
    else this.#watches.delete(watch);
  }
}

/** Watches one run's PR for events. An event that comes while the run is reading the PR ends its next pause. */
export class PrWatch {
  readonly #wakes: Wakes;
  readonly #clock: Clock;
  #pr: WatchedPr | undefined;
  #hasChanged = false;
  #wasWoken = false;
  #endPause: (() => void) | undefined;

  constructor(wakes: Wakes, clock: Clock) {
    this.#clock = clock;
    this.#wakes = wakes;
  }

  follow({ repo, number, headOid, base }: WatchedPr): void {
    this.#pr = { repo, number, headOid, base };
    this.#wakes.set(this, true);
  }

  notify(wake: Wake): void {
    if (!this.#pr || !isAbout(wake, this.#pr)) return;
    this.#hasChanged = true;
    this.#endPause?.();
  }

  async pause(ms: number, leftMs: number, signal: AbortSignal): Promise<void> {
    const longest = Math.min(this.#wasWoken ? PAUSE_AFTER_WAKE_MS : this.#wakes.quietPause(ms), leftMs);
    await this.#clock.sleep(Math.min(SHORTEST_PAUSE_MS, longest), signal);
    if (!this.#hasChanged) {
      const woken = new Promise<void>((resolve) => {
        this.#endPause = resolve;
      });
      await waitAtMost(this.#clock, longest - SHORTEST_PAUSE_MS, unlessAborted(woken, signal));
    }
    signal.throwIfAborted();
    this.#wasWoken = this.#hasChanged;
    this.#hasChanged = false;
  }

  close(): void {
    this.#wakes.set(this, false);
  }
}
