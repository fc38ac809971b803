import { findDirectories } from "../../runtime/base/directories.ts";
import type { Current, RoutineState } from "../../runtime/base/host.ts";
import { once } from "../../runtime/base/once.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import { prRef, sameName } from "../../runtime/github/api/target.ts";
import type { Transport } from "../../runtime/github/api/transport.ts";
import { currentOf } from "../../runtime/github/event/event.ts";
import type { Verdict } from "../../runtime/github/pr/judge.ts";
import type { OwnCheck } from "../../runtime/github/pr/own-check.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { tallyChecks } from "../../runtime/github/pr/tally.ts";
import type { Args, Primitive } from "../../runtime/primitives/declaration.ts";
import { Observer } from "../../runtime/report/observer.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";
import { type RunReport, runRoutine } from "../../runtime/routine/run.ts";
import { checkoutCurrent } from "../../runtime/workspace/git/current.ts";
import { type Automation, isDeclaredLander } from "../automation/automation.ts";
import type { Loaded } from "../automation/loader.ts";
import { promptValues } from "../automation/prompt.ts";
import { checkName } from "../automation/report-names.ts";
import { logFailure } from "../background/chore.ts";
import type { Core } from "../core.ts";
import { NO_VERSION, versionOf } from "../gates/find.ts";
import { GateRun } from "../gates/gate-run.ts";
import { GateKeeper } from "../gates/keeper.ts";
import { LandingCalls } from "../gates/landing-calls.ts";
import type { GatedPr } from "../gates/subject.ts";
import type { Permissions, Repo } from "../github/repo.ts";
import type { Query } from "../store/sql.ts";
import { savedStates, stateKey } from "../store/state.ts";
import { invocationOf } from "./arguments.ts";
import { environmentOf } from "./environment.ts";
import type { Live } from "./live.ts";
import { FOR_LANDING, permissionsOf } from "./permissions.ts";
import { recordOn } from "./recording.ts";
import { Reporter } from "./report.ts";
import { Timeline } from "./timeline.ts";
import { Alarm } from "./wakes.ts";
import { noteWatched } from "./watched.ts";
import { WriteGuard } from "./write-guard.ts";

/** What these do is no write to GitHub, and may be as wrong to do twice. */
const hasOtherEffects = ({ name, capability }: Primitive, { method, dry_run }: Args): boolean =>
  name === "jouet.http.request"
    ? /^(POST|PUT|PATCH|DELETE)$/i.test(String(method))
    : !dry_run && (name === "mise.run" || capability === "fs.write" || capability === "agent");

/** What a run's check is about. A merge group has a head and no PR. */
export interface Checked {
  head?: string | undefined;
  pr?: GatedPr | undefined;
}

/** One go at a run's routine: the host that the service gives it, and what the service learns on the way. */
export class Attempt {
  readonly automation: Automation;
  readonly repo: Repo | undefined;
  readonly observer = new Observer();
  readonly timeline: Timeline;
  readonly guard: WriteGuard;
  readonly reporter: Reporter | undefined;
  /** What to keep for the next run, if the routine set it and ended well. */
  newState: { key: string; value: unknown } | undefined;
  wantsToStop = false;
  /** Gives the text of its `recording` part, once the routine has been started. */
  recording: (() => string) | undefined;
  /** Whether GitHub's last word was an outage or a rate limit. */
  metOutage = false;
  readonly #core: Core;
  readonly #live: Live;
  readonly #alarm: Alarm;
  readonly #gates: GateKeeper;
  readonly #checked: Checked;
  readonly #landingCalls = new LandingCalls();
  #gateRun: GateRun | undefined;
  /** Whether its check says why the PR has not merged, and is no gate. */
  #lands: boolean;
  /** Set once a landing call has judged the run's own PR. */
  #ownLanding: "previewed" | "asked" | undefined;
  /** The head that other landings have been told this run is asking to merge. */
  #declaredHead: string | undefined;
  #hasTurnToMerge = false;
  #isActing = false;
  #lastJudged: Snapshot | undefined;
  /** The PRs that were judged inside a landing that can merge, by `prRef`. */
  readonly #judgedForMerge = new Set<string>();

  constructor(core: Core, live: Live, automation: Automation, repo: Repo | undefined, checked: Checked) {
    const { pr, started_at } = live.run;
    this.automation = automation;
    this.repo = repo;
    this.timeline = new Timeline(started_at, core.settings.secrets);
    this.guard = new WriteGuard(core, live, core.access.pacer(repo));
    this.#core = core;
    this.#live = live;
    this.#alarm = new Alarm(core.wakes);
    this.#gates = new GateKeeper(core, live, automation, repo);
    this.#checked = checked;
    this.#lands = isDeclaredLander(automation);
    const { head } = checked;
    const subject = { automation, pr: pr ?? 0, head, observer: this.observer, lands: () => this.#lands };
    const reports = repo && (pr || head) && automation.report !== "none";
    this.reporter = reports ? new Reporter(core, live, { ...subject, repo }) : undefined;
  }

  async run(loaded: Loaded): Promise<RunReport> {
    const { routine, catalog } = loaded;
    this.#gateRun = this.#newGateRun(versionOf(this.automation, routine));
    await this.#gateRun?.begin();
    const env = environmentOf(this.#core.settings, this.automation);
    const { prompt, args } = this.automation;
    const values = prompt ? promptValues(prompt, this.#live.run, loaded.workTree) : this.#live.run.values;
    const invocation = invocationOf(routine, args, values, env);
    this.#isActing = invocation.yes && !invocation.dryRun;
    await this.#gates.assertUnforgeable();
    const github = once(async () => this.#client(loaded));
    const { host, text } = recordOn(
      { ...this.#host(loaded, env), github },
      this.automation,
      routine,
      invocation.words,
      this.#core.settings.secrets,
    );
    this.recording = text;
    try {
      const report = await runRoutine({ host, catalog }, invocation);
      await this.#startGatesInTheWay();
      return report;
    } finally {
      this.#alarm.close();
      await this.reporter?.close();
      this.#lands ||= this.#hasOnlyLanded();
    }
  }

  /** Goes in the transaction that ends the run. */
  async storeGateResult(query: Query, report: RunReport): Promise<void> {
    const result = this.reporter?.resultOf(report);
    // A routine that did not load never began, and its failure counts all the same.
    const gateRun = this.#gateRun ?? this.#newGateRun(NO_VERSION);
    if (result) await gateRun?.end(query, result.outcome, result.title, result.head);
  }

  #newGateRun(version: string): GateRun | undefined {
    const { pr } = this.#checked;
    if (!pr || isDeclaredLander(this.automation)) return undefined;
    return new GateRun(this.#core.sql, this.#live.run, this.automation, pr, version);
  }

  /** Gives the gates a look at the PRs that a landing has judged since the last time, and did not skip. */
  async #startGatesInTheWay(): Promise<void> {
    for (const ref of this.#judgedForMerge) {
      this.#judgedForMerge.delete(ref);
      const judged = this.observer.judged.get(ref);
      if (!judged || this.observer.landed.get(ref)?.result === "skipped") continue;
      await this.#gates
        .startThoseInTheWay(judged)
        .catch((error: unknown) => logFailure(this.#core, `starting the gates of ${ref}`, error));
    }
  }

  /** A preview, or a landing that skipped the PR, asked for no merge: a failure of the routine's own still counts. */
  #hasOnlyLanded(): boolean {
    const { repo, pr } = this.#live.run;
    if (!this.#ownLanding || !repo || !pr) return false;
    const wasSkipped = this.observer.landed.get(prRef({ repo, number: pr }))?.result === "skipped";
    return (this.#ownLanding === "asked" && !wasSkipped) || this.#landingCalls.hasNoVerdictOfItsOwn;
  }

  #isOwn({ repo, number }: Snapshot): boolean {
    return number === this.#live.run.pr && sameName(repo, this.repo?.name ?? "");
  }

  /** A run that waits inside a landing of its own PR is no gate, and says so first: another may be waiting for it. */
  async #declareLanding(pr: Snapshot): Promise<void> {
    if (!this.#landingCalls.canMerge || !this.#isOwn(pr) || this.#declaredHead === pr.headOid) return;
    this.#declaredHead = pr.headOid;
    const wasUndecided = !this.#lands;
    this.#lands = true;
    await this.#gateRun?.noteLanding(pr.headOid);
    const isInOwnWay = tallyChecks(pr).own.some(({ required, state }) => required && state === "pending");
    if (wasUndecided && isInOwnWay) await this.reporter?.publishInterim();
  }

  async #gateVerdict(pr: Snapshot): Promise<Verdict | undefined> {
    if (!this.#landingCalls.canMerge) return this.#gates.peekVerdict(pr);
    if (this.#hasTurnToMerge) return this.#gates.lastVerdict(pr);
    await this.#declareLanding(pr);
    return this.#gates.awaitVerdict(pr);
  }

  /** A merge comes straight after its PR's judgement. */
  async #inTurnToMerge<T>(work: () => Promise<T>): Promise<T> {
    if (this.#lastJudged) await this.#gates.awaitInTurn(this.#lastJudged);
    this.#hasTurnToMerge = true;
    try {
      return await work();
    } finally {
      this.#hasTurnToMerge = false;
    }
  }

  #client({ routine }: Loaded): GitHub {
    const { automation, repo } = this;
    const { signal, sleep } = this.#live;
    const clientWith = (permissions: Permissions): GitHub =>
      this.#core.access.client({ repo, permissions, isWide: !automation.home });
    const permissions = permissionsOf(routine, automation, this.#isActing);
    const [github, landing] = [clientWith(permissions), clientWith({ ...permissions, ...FOR_LANDING })];
    const current = (): Credentials => (this.#landingCalls.canMerge ? landing : github).connection.credentials;
    const transport: Transport = async (request, abort) => {
      this.metOutage = true;
      const response = await github.connection.transport(request, abort);
      this.metOutage = response.status >= 500;
      return response;
    };
    const note = (line: string): void => void this.timeline.add("note", line);
    return github.with({
      signal,
      clock: { now: Date.now, sleep },
      note,
      transport,
      credentials: { token: () => current().token(), rejected: (token) => current().rejected(token) },
      beforeWrite: this.guard.beforeWrite,
    });
  }

  async #ownCheck(appId: number): Promise<OwnCheck> {
    const alike = await this.#gates.verdictChecks(this.#checked.pr, this.#isActing);
    return { kind: "app", name: checkName(this.automation), appId, alike, isReadOnly: !this.#lands };
  }

  #current({ workTree }: Loaded, host: Pick<RoutineHost, "env" | "signal">): Current {
    const { repo } = this;
    if (repo || !workTree) return currentOf({ repo: repo?.name, pr: this.#live.run.pr ?? undefined });
    return checkoutCurrent({ ...host, workTree, webHost: this.#core.access.endpoints.webHost, note: () => {} });
  }

  #state(): RoutineState {
    const key = stateKey(this.automation.key, this.repo?.id, this.#live.run.pr);
    return {
      load: () => savedStates.get(this.#core.sql.read, key),
      save: async (value) => {
        this.newState = { key, value };
      },
    };
  }

  #host(loaded: Loaded, env: RoutineHost["env"]): Omit<RoutineHost, "github"> {
    const { automation, timeline, observer, guard, repo } = this;
    const { settings, pool } = this.#core;
    const { run, signal, sleep } = this.#live;
    const appId = automation.report === "check" ? settings.app?.id : undefined;
    return {
      workTree: loaded.workTree,
      current: this.#current(loaded, { env, signal }),
      event: run.event && { ...run.event, repo: repo?.name, count: run.number ?? undefined },
      env,
      clock: { now: Date.now, sleep },
      output: {
        print: () => {},
        note: (line) => void timeline.add("note", line),
        progress: (progress) => void (progress && timeline.add("waiting", `${progress.label}: ${progress.state}`)),
      },
      signal,
      logDirectory: automation.home ? undefined : findDirectories(settings.env).logs,
      ...(automation.home && { confinedTo: settings.allowedHosts }),
      engine: this.#landingCalls.watching(pool.engineOf(run.tenant)),
      agent: this.#core.agent,
      state: this.#state(),
      automation: automation.name,
      // Later events join a run that collapses, so its first one says nothing of what was asked for.
      ...(!run.collapses && { requestedAt: run.queued_at }),
      stop: () => {
        this.wantsToStop = true;
      },
      ...(appId && { ownCheck: () => this.#ownCheck(appId) }),
      onResult: observer.hooks.onResult,
      onJudged: (pr, judgement) => {
        // A report that listed itself would change by being posted.
        observer.hooks.onJudged(pr, { ...judgement, tally: { ...judgement.tally, own: [] } });
        this.#lastJudged = pr;
        if (this.#landingCalls.canMerge) this.#judgedForMerge.add(prRef(pr));
        if (this.#landingCalls.isInside && this.#isOwn(pr) && this.#ownLanding !== "asked")
          this.#ownLanding = this.#landingCalls.canMerge ? "asked" : "previewed";
        this.#alarm.watch(pr);
      },
      around: async (primitive, args, call) => {
        const done = hasOtherEffects(primitive, args)
          ? await guard.journal(`${primitive.name} ${args.task ?? args.method ?? ""}`.trimEnd())
          : undefined;
        const tracked = (): Promise<unknown> => this.#landingCalls.primitive(primitive, args, call);
        return timeline.time(primitive.name, args, tracked).finally(() => done?.("ended"));
      },
      gateVerdict: (pr) => this.#gateVerdict(pr),
      exclusive: (key, work) => guard.exclusive(key, () => this.#inTurnToMerge(work)),
      pause: async (pr, ms, leftMs) => {
        this.#alarm.watch(pr);
        await this.#declareLanding(pr);
        await this.#startGatesInTheWay();
        void this.reporter?.publishInterim();
        await noteWatched(this.#core, run, observer);
        await this.#live.waiting(this.#alarm.pause(ms, leftMs, signal));
      },
    };
  }
}
