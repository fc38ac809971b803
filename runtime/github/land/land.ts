import { JouetError } from "../../errors.ts";
import type { Host, Outcome } from "../../host.ts";
import { withDeadline } from "../../wait/outage.ts";
import { PassingFailure } from "../failures.ts";
import type { Verdict } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { tallyChecks } from "../pr/tally.ts";
import { prRef, targetOf } from "../target.ts";
import { type Assessment, assess, type Ready, reassess } from "./assess.ts";
import { deleteBranch } from "./branch.ts";
import type { Landing } from "./landing.ts";
import { type Sent, sendMerge } from "./merge.ts";
import { type LandOptions, landOptions } from "./options.ts";
import { waitOut } from "./patience.ts";
import { notReady } from "./refusal.ts";
import { type Ending, numbered, planOf, reportLanding } from "./report.ts";
import { updateBranch } from "./update.ts";

/** Merges that GitHub turned down for a passing reason, or never answered, and reads that a change overtook. */
const MAX_SETBACKS = 6;
const SETBACK_PAUSE_MS = 1000;
/** Lets a merge whose answer was lost finish, so that it is seen and not sent again. */
const UNCLEAR_PAUSE_MS = 5000;
/** Between one job's end and the start of the job that needs it, a workflow shows nothing pending. */
const SIBLING_PAUSE_MS = 15_000;

/** What GitHub settles by itself once our own write, or a job beside ours, has set it going. */
const AFTERMATH = ["checks_pending", "mergeable_unknown", "approval_unknown"];

const checksOf = (pr: Snapshot): string => JSON.stringify(tallyChecks(pr).checks);

/** Takes a PR from its first judgement to its end. Each step gives an ending, or nothing to be judged afresh. */
class Lander {
  readonly #landing: Landing;
  #isConfirmed: boolean;
  #hasSent = false;
  #isUnderWay = false;
  #setbacks = 0;
  #pr!: Snapshot;

  constructor(landing: Landing) {
    this.#landing = landing;
    this.#isConfirmed = landing.options.yes;
  }

  async run(): Promise<Outcome> {
    for (;;) {
      const ending = await this.#act(await assess(this.#landing));
      if (ending) return reportLanding(this.#landing, this.#pr, ending);
    }
  }

  async #act(assessment: Assessment): Promise<Ending | undefined> {
    this.#pr = assessment.pr;
    switch (assessment.kind) {
      case "merged":
        return this.#hasSent || this.#isUnderWay
          ? this.#merged(assessment.pr.mergeCommit)
          : { result: "already_merged" };
      case "skipped":
        return { result: "skipped", reason: assessment.reason };
      case "stuck":
        return this.#stuck(assessment.next);
      case "ready":
        return this.#landing.options.dry_run ? { result: "dry_run", updates: false } : this.#ready(assessment);
    }
  }

  async #stuck(next: Verdict): Promise<Ending | undefined> {
    const { options, updates } = this.#landing;
    const waits = options.wait && !options.dry_run;
    if (next.action === "changed") return this.#setBack(notReady(this.#pr, next), 0);
    if (next.action === "queued" && !waits) return { result: "queued" };
    if (next.action === "behind_base" && options.update && (waits || updates.size === 0)) return this.#update();
    if (next.kind !== "wait" || !(waits || (this.#isUnderWay && AFTERMATH.includes(next.action))))
      throw notReady(this.#pr, next);
    this.#isUnderWay ||= next.action === "queued" || next.action === "auto_merge";
    return waitOut(this.#landing, this.#pr, next);
  }

  async #update(): Promise<Ending | undefined> {
    if (this.#landing.options.dry_run) return { result: "dry_run", updates: true };
    await this.#confirm(true);
    await updateBranch(this.#landing, this.#pr);
    this.#isUnderWay = true;
    return undefined;
  }

  async #ready(ready: Ready): Promise<Ending | undefined> {
    // A person may take minutes to answer, so every gate is passed again.
    if (await this.#confirm(false)) return undefined;
    const { host } = this.#landing;
    const { hasSiblings } = tallyChecks(ready.pr);
    if (hasSiblings) {
      this.#isUnderWay = true;
      host.output.note("this workflow has other jobs; looking again in 15s in case one more starts");
      await host.clock.sleep(SIBLING_PAUSE_MS, host.signal);
    }

    let last: Assessment;
    try {
      last = await reassess(this.#landing, ready);
    } catch (error) {
      if (error instanceof PassingFailure) return this.#setBack(error, SETBACK_PAUSE_MS);
      throw error;
    }
    if (last.kind !== "ready") return this.#act(last);
    if (hasSiblings && checksOf(last.pr) !== checksOf(ready.pr)) return undefined;
    return this.#sent(await sendMerge(this.#landing, last));
  }

  async #sent(sent: Sent): Promise<Ending | undefined> {
    const { host, options } = this.#landing;
    if (sent.kind === "merged") return this.#merged(sent.commit);
    if (sent.kind === "again") {
      this.#isUnderWay = true;
      return this.#setBack(sent.refusal, (sent.notBefore ?? host.clock.now() + SETBACK_PAUSE_MS) - host.clock.now());
    }
    this.#hasSent = true;
    if (sent.kind === "unclear") return this.#setBack(sent.failure, UNCLEAR_PAUSE_MS);
    if (!options.wait) return { result: "queued" };
    await host.clock.sleep(SETBACK_PAUSE_MS, host.signal);
    return undefined;
  }

  async #merged(commit: string | undefined): Promise<Ending> {
    const { host, options } = this.#landing;
    const branch = options.delete_branch ? await deleteBranch(await host.github(), this.#pr) : undefined;
    return { result: "merged", commit, branch };
  }

  async #setBack(error: JouetError, pauseMs: number): Promise<undefined> {
    const { host, deadline } = this.#landing;
    const isTooLate = pauseMs > UNCLEAR_PAUSE_MS && host.clock.now() + pauseMs > deadline;
    if (++this.#setbacks > MAX_SETBACKS || isTooLate) throw error;
    if (pauseMs > 0) host.output.note(`${error.message}; looking again`);
    await host.clock.sleep(pauseMs, host.signal);
    return undefined;
  }

  /** Says whether it had to ask. */
  async #confirm(updates: boolean): Promise<boolean> {
    if (this.#isConfirmed) return false;
    const plan = numbered(planOf(this.#landing, this.#pr, updates));
    this.#isConfirmed = (await this.#landing.host.output.confirm?.(`jouet pr land will:\n${plan}\nGo on?`)) ?? false;
    if (this.#isConfirmed) return true;
    throw new JouetError("precondition", `${prRef(this.#pr)} was not merged: you declined`);
  }
}

/** `jouet pr land`. */
export const land = async (args: LandOptions, host: Host): Promise<Outcome> => {
  const options = landOptions(args);
  if (!options.yes && !options.dry_run && !host.output.confirm) {
    throw new JouetError("usage", "with nobody at a terminal to confirm it, a merge needs --yes", {
      hint: "--dry-run shows what it would do",
    });
  }
  const deadline = host.clock.now() + options.timeout * 1000;
  const target = await targetOf(host, options);
  return new Lander({
    host: withDeadline(host, deadline),
    options,
    target,
    deadline,
    pinned: options.sha,
    updates: new Map(),
  }).run();
};
