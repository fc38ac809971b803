import { sameName } from "../../runtime/base/text/words.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { tallyChecks } from "../../runtime/github/pr/tally.ts";
import { isDeclaredLander } from "../automation/automation.ts";
import type { Query, Sql } from "../store/sql.ts";
import { NO_VERSION } from "./find.ts";
import type { AskingRun } from "./keeper.ts";
import { LandingCalls } from "./landing-calls.ts";
import { GateResultRecorder, type GateRunResult } from "./result-recorder.ts";
import type { GatedPr } from "./subject.ts";

/** What a resumed run has to know of its earlier attempts. */
export interface RoleState {
  isLander: boolean;
  /** Of the routine and the arguments that it began with. */
  version: string;
  ownLanding: "previewed" | "asked" | undefined;
  declaredHead: string | undefined;
}

/**
 * Decides whether a run is a gate, whose check must pass before its PR merges, or a lander, whose check only says why
 * the PR has not merged, and keeps the store's record of it. A run is a gate unless its automation is declared to land,
 * or its routine turns out to land the run's own PR.
 */
export class RunRole {
  readonly calls = new LandingCalls();
  isLander: boolean;
  readonly #sql: Sql;
  readonly #asker: AskingRun;
  readonly #pr: GatedPr | undefined;
  #version = NO_VERSION;
  #recorder: GateResultRecorder | undefined;
  /** Set once a landing call has judged the run's own PR. */
  #ownLanding: RoleState["ownLanding"];
  /** The head that other landings have been told this run is asking to merge. */
  #declaredHead: string | undefined;

  /** `pr` is the PR that the run's check is about, if it has one. */
  constructor(sql: Sql, asker: AskingRun, pr: GatedPr | undefined, earlier?: RoleState) {
    this.#sql = sql;
    this.#asker = asker;
    this.#pr = pr;
    this.isLander = earlier?.isLander ?? isDeclaredLander(asker.automation);
    if (!earlier) return;
    this.#version = earlier.version;
    this.#recorder = this.#newRecorder(earlier.version);
    this.#ownLanding = earlier.ownLanding;
    this.#declaredHead = earlier.declaredHead;
  }

  get state(): RoleState {
    const { isLander } = this;
    return { isLander, version: this.#version, ownLanding: this.#ownLanding, declaredHead: this.#declaredHead };
  }

  async begin(version: string): Promise<void> {
    this.#version = version;
    this.#recorder = this.#newRecorder(version);
    await this.#recorder?.begin();
  }

  noteJudged(pr: Snapshot): void {
    if (this.calls.isInside && this.#isOwn(pr) && this.#ownLanding !== "asked")
      this.#ownLanding = this.calls.canMerge ? "asked" : "previewed";
  }

  /**
   * A run that waits inside a landing of its own PR is a lander, and records that first, since another landing may be
   * waiting for it. Gives true if the run's own pending check now has to be posted again to get out of the PR's way.
   */
  async declareLanding(pr: Snapshot): Promise<boolean> {
    if (!this.calls.canMerge || !this.#isOwn(pr) || this.#declaredHead === pr.headOid) return false;
    this.#declaredHead = pr.headOid;
    const wasGate = !this.isLander;
    this.isLander = true;
    await this.#recorder?.noteLanding(pr.headOid);
    return wasGate && tallyChecks(pr).own.some(({ required, state }) => required && state === "pending");
  }

  /** Called when the routine has ended. A preview or a skipped landing asked for no merge, so a failure still counts. */
  decide(wasOwnPrSkipped: boolean): void {
    const askedToMerge = this.#ownLanding === "asked" && !wasOwnPrSkipped;
    if (askedToMerge || (this.#ownLanding && this.calls.hasNoVerdictOfItsOwn)) this.isLander = true;
  }

  /** For a run that was resumed, perhaps days after it first read its PR. */
  async recheckPr(read: () => Promise<GatedPr | undefined>): Promise<void> {
    if (!this.isLander) this.#recorder?.noteEndedOn(await read());
  }

  /** Goes in the transaction that ends the run. A routine that did not load never began, but its failure counts. */
  async storeResult(query: Query, result: GateRunResult): Promise<void> {
    await (this.#recorder ?? this.#newRecorder(NO_VERSION))?.end(query, result);
  }

  #newRecorder(version: string): GateResultRecorder | undefined {
    const { run, automation } = this.#asker;
    if (!this.#pr || isDeclaredLander(automation)) return undefined;
    return new GateResultRecorder(this.#sql, run, automation, this.#pr, version);
  }

  #isOwn({ repo, number }: Snapshot): boolean {
    return number === this.#asker.run.pr && sameName(repo, this.#asker.repo?.name ?? "");
  }
}
