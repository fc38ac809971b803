import { systemClock } from "../../runtime/base/clock.ts";
import { sameName } from "../../runtime/github/api/target.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import type { Bus, Wake } from "../background/bus.ts";

/** However many events come, a waiting run looks no more often than this. */
const LOOK_GAP_MS = 250;
/** The API can be behind its own webhook, so a run that was woken looks again soon. */
const SECOND_LOOK_MS = 2000;
/** Between webhooks, all waiting runs together look about twice a second at most. */
const PAUSE_PER_WAITER_MS = 500;
const LONGEST_PAUSE_MS = 300_000;

type Watched = Pick<Snapshot, "repo" | "number" | "headOid" | "base">;

const isAbout = ({ repo, number, commit, base }: Wake, pr: Watched): boolean =>
  (number === pr.number || commit === pr.headOid || base === pr.base) && sameName(repo, pr.repo);

/** Ends the pauses of waiting runs when something happens to their PRs. */
export class Wakes {
  readonly #alarms = new Set<Alarm>();
  readonly #hasWebhooks: boolean;

  constructor(bus: Bus, hasWebhooks: boolean) {
    this.#hasWebhooks = hasWebhooks;
    bus.on("wake", (wake) => {
      for (const alarm of this.#alarms) alarm.hear(wake);
    });
  }

  /** The pause when nothing is heard. With webhooks, looking is only a safety net. */
  stretch(ms: number): number {
    return this.#hasWebhooks ? Math.max(ms, Math.min(this.#alarms.size * PAUSE_PER_WAITER_MS, LONGEST_PAUSE_MS)) : ms;
  }

  set(alarm: Alarm, isOn: boolean): void {
    if (isOn) this.#alarms.add(alarm);
    else this.#alarms.delete(alarm);
  }
}

/** One run's ear. What it hears while the run is looking ends the pause that comes after. */
export class Alarm {
  readonly #wakes: Wakes;
  #pr: Watched | undefined;
  #hasRung = false;
  #wasWoken = false;
  #ring: (() => void) | undefined;

  constructor(wakes: Wakes) {
    this.#wakes = wakes;
  }

  watch({ repo, number, headOid, base }: Watched): void {
    this.#pr = { repo, number, headOid, base };
    this.#wakes.set(this, true);
  }

  hear(wake: Wake): void {
    if (!this.#pr || !isAbout(wake, this.#pr)) return;
    this.#hasRung = true;
    this.#ring?.();
  }

  async pause(ms: number, leftMs: number, signal: AbortSignal): Promise<void> {
    const longest = Math.min(this.#wasWoken ? SECOND_LOOK_MS : this.#wakes.stretch(ms), leftMs);
    await systemClock.sleep(Math.min(LOOK_GAP_MS, longest), signal);
    if (!this.#hasRung) {
      await new Promise<void>((resolve) => {
        const end = (): void => {
          clearTimeout(timer);
          signal.removeEventListener("abort", end);
          resolve();
        };
        const timer = setTimeout(end, Math.max(0, longest - LOOK_GAP_MS));
        signal.addEventListener("abort", end);
        this.#ring = end;
      });
    }
    signal.throwIfAborted();
    this.#wasWoken = this.#hasRung;
    this.#hasRung = false;
  }

  close(): void {
    this.#wakes.set(this, false);
  }
}
