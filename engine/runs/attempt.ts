import type { Agent } from "../../runtime/base/agent.ts";
import { once } from "../../runtime/base/once.ts";
import { prRef } from "../../runtime/github/api/target.ts";
import type { OwnCheck } from "../../runtime/github/pr/own-check.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { Observer } from "../../runtime/report/observer.ts";
import type { Catalog } from "../../runtime/routine/catalog.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import { type RunReport, runRoutine } from "../../runtime/routine/run-routine.ts";
import type { RunSetup } from "../../runtime/routine/setup.ts";
import type { Automation } from "../automation/automation.ts";
import type { LoadedRoutine } from "../automation/loader.ts";
import { promptValues } from "../automation/prompt.ts";
import { checkName } from "../automation/report-names.ts";
import { logFailure } from "../background/chore.ts";
import { versionOf } from "../gates/find.ts";
import { GatedLanding } from "../gates/gated-landing.ts";
import { GateKeeper, type KeeperDependencies } from "../gates/keeper.ts";
import { RunRole } from "../gates/run-role.ts";
import type { GatedPr } from "../gates/subject.ts";
import type { GitHubContext } from "../github/access.ts";
import type { Repo } from "../github/repo.ts";
import { savedStates, stateKey } from "../store/state.ts";
import type { WorkerPool } from "../workers/pool.ts";
import type { ActiveRun } from "./active-run.ts";
import { invocationOf } from "./arguments.ts";
import { runClient } from "./client.ts";
import { baseHost } from "./host.ts";
import { PrWatch } from "./pr-watch.ts";
import { recordOn } from "./recording.ts";
import { Reporter } from "./report.ts";
import { Timeline } from "./timeline.ts";
import { noteWatched } from "./watched.ts";
import { WriteGuard } from "./write-guard.ts";

export type AttemptDependencies = GitHubContext & KeeperDependencies & { agent: Agent; pool: WorkerPool };

/** What a run's check is about. A merge group has a head and no PR. */
export interface CheckSubject {
  head?: string | undefined;
  pr?: GatedPr | undefined;
}

/** One try at a run's routine. It joins the routine to the guard, the gates and the reporter, and keeps what it left. */
export class Attempt {
  readonly active: ActiveRun;
  readonly automation: Automation;
  readonly repo: Repo | undefined;
  readonly observer = new Observer();
  readonly timeline: Timeline;
  readonly role: RunRole;
  readonly reporter: Reporter | undefined;
  /** What to keep for the next run, if the routine set it and ended well. */
  newState: { key: string; value: unknown } | undefined;
  wantsToStop = false;
  /** Gives the text of the run's `recording` part, once the routine has been started. */
  recording: (() => string) | undefined;
  /** Whether the last request to GitHub got no answer, or a server error. */
  isGitHubDown = false;
  readonly #parts: AttemptDependencies;
  readonly #pr: GatedPr | undefined;
  readonly #guard: WriteGuard;
  readonly #watch: PrWatch;
  readonly #keeper: GateKeeper;
  readonly #landing: GatedLanding;

  constructor(
    parts: AttemptDependencies,
    active: ActiveRun,
    automation: Automation,
    repo: Repo | undefined,
    { head, pr }: CheckSubject,
  ) {
    const { sql, clock, settings } = parts;
    const { run } = active;
    const { observer } = this;
    const asker = { run, automation, repo, wait: (ms: number) => active.waiting(active.sleep(ms)) };
    const role = new RunRole(sql, asker, pr);
    this.active = active;
    this.automation = automation;
    this.repo = repo;
    this.role = role;
    this.timeline = new Timeline(clock, run.started_at, settings.secrets);
    this.#parts = parts;
    this.#pr = pr;
    this.#guard = new WriteGuard(parts, active, repo);
    this.#watch = new PrWatch(parts);
    this.#keeper = new GateKeeper(parts, asker);
    this.#landing = new GatedLanding({
      keeper: this.#keeper,
      role,
      observer,
      repostCheck: () => this.reporter?.publishInterim(),
      logFailure: (doing, error) => logFailure(parts, doing, error),
    });
    const reports = repo && (run.pr || head) && automation.report !== "none";
    const subject = { automation, pr: run.pr ?? 0, head, observer, role };
    this.reporter = reports ? new Reporter(parts, active, { ...subject, repo }) : undefined;
  }

  async run({ routine, catalog, workTree }: LoadedRoutine): Promise<RunReport> {
    const { automation } = this;
    const { run } = this.active;
    await this.role.begin(versionOf(automation, routine));
    const base = baseHost(this.#parts, this, workTree);
    const values = automation.prompt
      ? promptValues(automation.prompt, run, workTree, this.active.clock.now())
      : run.values;
    const invocation = invocationOf(routine, automation.args, values, base.env);
    await this.#keeper.assertUnforgeable();
    const unrecorded = this.#setup(base, routine, catalog, invocation.yes && !invocation.dryRun);
    const { setup, text } = recordOn(unrecorded, automation, routine, invocation.words, this.#parts.settings.secrets);
    this.recording = text;
    try {
      const report = await runRoutine(setup, invocation);
      await this.#landing.startBlockingGates();
      return report;
    } finally {
      this.#watch.close();
      await this.reporter?.close();
      this.role.decide(this.observer.wasSkipped(prRef({ repo: run.repo ?? "", number: run.pr ?? 0 })));
    }
  }

  #setup(base: Omit<RoutineHost, "github">, routine: Routine, catalog: Catalog, isActing: boolean): RunSetup {
    const { automation, observer, timeline, role } = this;
    const { settings, sql, pool } = this.#parts;
    const { run } = this.active;
    const appId = automation.report === "check" ? settings.app?.id : undefined;
    const key = stateKey(automation.key, this.repo?.id, run.pr);
    return {
      host: {
        ...base,
        github: once(async () => runClient(this.#parts, this, this.#guard, routine, isActing)),
        runLuau: role.calls.trackRoutines(pool.runnerFor(run.tenant)),
      },
      catalog,
      interceptors: [
        observer.interceptor,
        ({ primitive, args }, next) => this.#guard.aroundCall(primitive, args, next),
        ({ primitive, args }, next) => timeline.time(primitive.name, args, next),
        ({ primitive, args }, next) => role.calls.trackPrimitive(primitive, args, next),
      ],
      state: {
        load: () => savedStates.get(sql.read, key),
        save: async (value) => {
          this.newState = { key, value };
        },
      },
      automation: {
        name: automation.name,
        stop: () => {
          this.wantsToStop = true;
        },
      },
      hooks: {
        // Later events join a collapsible run, so the time of its first one does not say what was asked for.
        ...(!run.is_collapsible && { requestedAt: run.queued_at }),
        ...(appId && { ownCheck: () => this.#ownCheck(appId, isActing) }),
        onJudged: (pr, judgement) => {
          // A report that listed its own check would change by being posted.
          observer.onJudged(pr, { ...judgement, tally: { ...judgement.tally, own: [] } });
          this.#landing.noteJudged(pr);
          this.#watch.follow(pr);
        },
        gateVerdict: (pr) => this.#landing.verdict(pr),
        exclusive: (key, work) => this.#guard.exclusive(key, () => this.#landing.underMergeLock(work)),
        pause: (pr, ms, leftMs) => this.#pause(pr, ms, leftMs),
      },
    };
  }

  async #ownCheck(appId: number, isActing: boolean): Promise<OwnCheck> {
    const alike = await this.#keeper.verdictChecks(this.#pr, isActing);
    return { kind: "app", name: checkName(this.automation), appId, alike, isReadOnly: !this.role.isLander };
  }

  async #pause(pr: Snapshot, ms: number, leftMs: number): Promise<void> {
    const { active } = this;
    this.#watch.follow(pr);
    await this.#landing.beforePause(pr);
    void this.reporter?.publishInterim();
    await noteWatched(this.#parts.sql, active.run, this.observer);
    await active.waiting(this.#watch.pause(ms, leftMs, active.signal));
  }
}
