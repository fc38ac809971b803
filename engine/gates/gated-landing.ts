import { prRef } from "../../runtime/github/api/target.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import type { GateVerdict } from "../../runtime/landing/host.ts";
import type { Observer } from "../../runtime/report/observer.ts";
import type { GateKeeper } from "./keeper.ts";
import type { RunRole } from "./run-role.ts";

interface LandingRun {
  keeper: GateKeeper;
  role: RunRole;
  observer: Observer;
  /** Posts the run's check as it stands. */
  repostCheck(): Promise<unknown> | undefined;
  logFailure(doing: string, error: unknown): void;
}

/** Follows one run's landings, and at each stage puts the right question to the gates. */
export class GatedLanding {
  readonly #run: LandingRun;
  #holdsMergeLock = false;
  #lastJudged: Snapshot | undefined;
  /** The PRs that were judged inside a landing that can merge, by `prRef`. */
  readonly #judgedForMerge = new Set<string>();

  constructor(run: LandingRun) {
    this.#run = run;
  }

  noteJudged(pr: Snapshot): void {
    this.#lastJudged = pr;
    if (this.#run.role.calls.canMerge) this.#judgedForMerge.add(prRef(pr));
    this.#run.role.noteJudged(pr);
  }

  /** Why the gates do not let this head merge. */
  async verdict(pr: Snapshot): Promise<GateVerdict | undefined> {
    const { keeper, role } = this.#run;
    if (!role.calls.canMerge) return keeper.peekVerdict(pr);
    if (this.#holdsMergeLock) return keeper.lastVerdict(pr);
    await this.#declareLanding(pr);
    return keeper.awaitVerdict(pr);
  }

  /** Wraps the work under the lock on a base. A merge follows its PR's judgement, so that PR is the last one judged. */
  async underMergeLock<T>(work: () => Promise<T>): Promise<T> {
    if (this.#lastJudged) await this.#run.keeper.awaitBriefly(this.#lastJudged);
    this.#holdsMergeLock = true;
    try {
      return await work();
    } finally {
      this.#holdsMergeLock = false;
    }
  }

  async beforePause(pr: Snapshot): Promise<void> {
    await this.#declareLanding(pr);
    await this.startBlockingGates();
  }

  /** Starts the gates whose checks block the PRs that a landing has judged since the last call, and did not skip. */
  async startBlockingGates(): Promise<void> {
    const { keeper, observer, logFailure } = this.#run;
    for (const ref of this.#judgedForMerge) {
      this.#judgedForMerge.delete(ref);
      const judged = observer.judged.get(ref);
      if (!judged || observer.wasSkipped(ref)) continue;
      await keeper.startBlocking(judged).catch((error: unknown) => logFailure(`starting the gates of ${ref}`, error));
    }
  }

  async #declareLanding(pr: Snapshot): Promise<void> {
    if (await this.#run.role.declareLanding(pr)) await this.#run.repostCheck();
  }
}
