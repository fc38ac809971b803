import { JouetError } from "../../runtime/base/errors.ts";
import type { Observer } from "../../runtime/report/observer.ts";
import { type Automation, isDeclaredLander, mayBeGate } from "../automation/automation.ts";
import type { RunRole } from "../gates/run-role.ts";
import type { Priority, Spender } from "../github/priority.ts";
import type { ClaimedRun } from "../store/leases.ts";
import type { ActiveRun } from "./active-run.ts";

/** A landing or a gate needs far fewer requests than this. A run that goes on past them may be looping, and is as any other. */
const PRIORITY_REQUESTS = 100;
/** Both allowances grow by this much for each PR that a run tries to land, so that `land --all` can see any number through. */
const REQUESTS_PER_LANDING = 25;

export const spenderOf = ({ tenant, automation_key, lane }: ClaimedRun, priority: Priority): Spender => ({
  tenant,
  automation: automation_key,
  lane,
  priority,
});

/** The priority of a run that is not inside a landing. */
export const priorityOf = (automation: Automation): Priority =>
  mayBeGate(automation) || isDeclaredLander(automation) ? "gate" : "normal";

interface SpendingRun {
  readonly active: ActiveRun;
  readonly automation: Automation;
  readonly role: RunRole;
  readonly observer: Observer;
}

/** Counts a run's requests against its budget, and says at what priority the next one goes. */
export class Spending {
  readonly #run: SpendingRun;
  readonly #budget: number;
  #landings = 0;
  #count = 0;

  constructor(run: SpendingRun, budget: number) {
    this.#run = run;
    this.#budget = budget;
  }

  get spender(): Spender {
    const { active, automation, role } = this.#run;
    const priority = role.calls.canMerge ? "merge" : priorityOf(automation);
    return spenderOf(active.run, this.#count < PRIORITY_REQUESTS + this.#extra() ? priority : "normal");
  }

  /** Ends the run if it may send no more. */
  assertWithinBudget(): void {
    const budget = this.#budget + this.#extra();
    if (this.#count < budget) return;
    throw new JouetError("failed", `the run has spent its budget of ${budget} requests to GitHub`, {
      hint: "look for a loop that keeps asking. If it needs more, the operator can raise JOUET_REQUESTS_PER_RUN",
      fatal: true,
    });
  }

  add(cost: number): void {
    this.#count += cost;
  }

  #extra(): number {
    const { role, observer } = this.#run;
    if (role.calls.isInside) this.#landings = observer.judged.size;
    return this.#landings * REQUESTS_PER_LANDING;
  }
}
