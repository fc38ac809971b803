import { JouetError } from "../../runtime/base/errors.ts";
import { type Automation, isDeclaredLander, mayBeGate } from "../automation/automation.ts";
import type { LandingCalls } from "../gates/landing-calls.ts";
import type { Priority, Spender } from "../github/priority.ts";
import type { Checkpoint } from "../store/checkpoint.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { ClaimedRun } from "../store/leases.ts";
import type { ActiveRun } from "./active-run.ts";

/** A landing or a gate needs far fewer requests than this. A run that goes on past them may be looping, and loses its priority. */
export const PRIORITY_REQUESTS = 100;
/** This many are not counted for each PR that a run tries to land, so that `land --all` can see any number through. */
const FREE_PER_LANDING = 25;
/** This many are forgiven for each minute that a run is parked, so that it can keep looking for days. */
const FREE_PER_PARKED_MINUTE = 4;

export const spenderOf = ({ tenant, automation_key, lane }: ClaimedRun, priority: Priority): Spender => ({
  tenant,
  automation: automation_key,
  lane,
  priority,
});

/** The priority of a run that is not inside a landing. */
export const priorityOf = (automation: Automation): Priority =>
  mayBeGate(automation) || isDeclaredLander(automation) ? "gate" : "normal";

/** How many requests count against a run that is resumed. Time parked saves nothing up for later. */
export const requestCountOf = ({ requestCount, wait }: Checkpoint, now: number): number => {
  const parkedMinutes = wait ? Math.max(0, now - wait.parkedAt) / MINUTE_MS : 0;
  return requestCount - Math.min(Math.max(0, requestCount), parkedMinutes * FREE_PER_PARKED_MINUTE);
};

/** Counts a run's requests against its budget, and says at what priority the next one goes. */
export class Spending {
  readonly #active: ActiveRun;
  readonly #automation: Automation;
  readonly #calls: LandingCalls;
  readonly #budget: number;

  constructor(active: ActiveRun, automation: Automation, calls: LandingCalls, budget: number) {
    this.#active = active;
    this.#automation = automation;
    this.#calls = calls;
    this.#budget = budget;
  }

  get spender(): Spender {
    const { run, requestCount } = this.#active;
    if (requestCount >= PRIORITY_REQUESTS) return spenderOf(run, "normal");
    return spenderOf(run, this.#calls.canMerge ? "merge" : priorityOf(this.#automation));
  }

  /** Ends the run if it may send no more. */
  assertWithinBudget(): void {
    if (this.#active.requestCount < this.#budget) return;
    throw new JouetError("failed", `the run has spent its budget of ${this.#budget} requests to GitHub`, {
      hint: "look for a loop that keeps asking. If it needs more, the operator can raise JOUET_REQUESTS_PER_RUN",
      fatal: true,
    });
  }

  readonly add = (cost: number): void => {
    this.#active.requestCount += cost;
  };

  /** Called when the run judges a PR for the first time. */
  noteNewPr(): void {
    if (this.#calls.isInside) this.add(-FREE_PER_LANDING);
  }
}
