import { findDirectories } from "../../runtime/directories.ts";
import { currentOf } from "../../runtime/event/event.ts";
import { checkoutCurrent } from "../../runtime/git/current.ts";
import type { GitHub } from "../../runtime/github/client.ts";
import type { OwnCheck } from "../../runtime/github/pr/own-check.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { sameName } from "../../runtime/github/target.ts";
import type { Transport } from "../../runtime/github/transport.ts";
import type { Current, Host, RoutineState } from "../../runtime/host.ts";
import { once } from "../../runtime/once.ts";
import type { Args, Primitive } from "../../runtime/primitives/declaration.ts";
import { Observer } from "../../runtime/report/observer.ts";
import { type RunReport, runRoutine } from "../../runtime/routine/run.ts";
import type { Automation } from "../automation/automation.ts";
import type { Loaded } from "../automation/loader.ts";
import { promptValues } from "../automation/prompt.ts";
import type { Core } from "../core.ts";
import type { Repo } from "../github/repo.ts";
import { savedStates, stateKey } from "../store/state.ts";
import { invocationOf } from "./arguments.ts";
import { environmentOf } from "./environment.ts";
import { Gates, isLanding } from "./gates.ts";
import type { Live } from "./live.ts";
import { permissionsOf } from "./permissions.ts";
import { recordOn } from "./recording.ts";
import { checkName, Reporter } from "./report.ts";
import { Timeline } from "./timeline.ts";
import { Alarm } from "./wakes.ts";
import { noteWatched } from "./watched.ts";
import { WriteGuard } from "./write-guard.ts";

/** What these do is no write to GitHub, and may be as wrong to do twice. */
const hasOtherEffects = ({ name, capability }: Primitive, { method, dry_run }: Args): boolean =>
  name === "jouet.http.request"
    ? /^(POST|PUT|PATCH|DELETE)$/i.test(String(method))
    : !dry_run && (name === "mise.run" || capability === "fs.write" || capability === "agent");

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
  readonly #gates: Gates | undefined;
  #lands: boolean;
  #isActing = false;
  #lastJudged: Snapshot | undefined;

  constructor(core: Core, live: Live, automation: Automation, repo: Repo | undefined, head?: string) {
    const { pr, started_at } = live.run;
    this.automation = automation;
    this.repo = repo;
    this.timeline = new Timeline(started_at, core.settings.secrets);
    this.guard = new WriteGuard(core, live, core.access.pacer(repo));
    this.#core = core;
    this.#live = live;
    this.#alarm = new Alarm(core.wakes);
    this.#gates = repo && new Gates(core, automation, repo);
    this.#lands = automation.routine === "land";
    const subject = repo &&
      pr &&
      automation.report !== "none" && { automation, repo, pr, head, observer: this.observer, lands: () => this.#lands };
    this.reporter = subject ? new Reporter(core, live, subject) : undefined;
  }

  async run(loaded: Loaded): Promise<RunReport> {
    const { routine, catalog } = loaded;
    const env = environmentOf(this.#core.settings, this.automation);
    const { prompt, args } = this.automation;
    const values = prompt ? promptValues(prompt, this.#live.run, loaded.workTree) : this.#live.run.values;
    const invocation = invocationOf(routine, args, values, env);
    this.#lands ||= isLanding(routine);
    this.#isActing = invocation.yes && !invocation.dryRun;
    await this.#gates?.assertUnforgeable();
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
      return await runRoutine({ host, catalog }, invocation);
    } finally {
      this.#alarm.close();
      await this.reporter?.close();
    }
  }

  #client({ routine }: Loaded): GitHub {
    const { automation, repo } = this;
    const { signal, sleep } = this.#live;
    const github = this.#core.access.client({
      repo,
      permissions: permissionsOf(routine, automation, this.#isActing),
      isWide: !automation.home,
    });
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
      beforeWrite: this.guard.beforeWrite,
    });
  }

  async #ownCheck(appId: number): Promise<OwnCheck> {
    const { pr } = this.#live.run;
    const alike = pr && !this.#isActing ? await this.#gates?.verdictChecks(pr) : undefined;
    return { kind: "app", name: checkName(this.automation), appId, alike: alike ?? [], isReadOnly: !this.#lands };
  }

  /** A merge comes straight after its PR's judgement. */
  async #awaitGates(): Promise<void> {
    const judged = this.#lastJudged;
    if (judged && sameName(judged.repo, this.repo?.name ?? "")) await this.#gates?.awaitRuns(this.#live, judged.number);
  }

  #current({ workTree }: Loaded, host: Pick<Host, "env" | "signal">): Current {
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

  #host(loaded: Loaded, env: Host["env"]): Omit<Host, "github"> {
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
      engine: pool.engineOf(run.tenant),
      state: this.#state(),
      automation: automation.name,
      stop: () => {
        this.wantsToStop = true;
      },
      ...(appId && { ownCheck: () => this.#ownCheck(appId) }),
      onResult: observer.hooks.onResult,
      onJudged: (pr, judgement) => {
        // A report that listed itself would change by being posted.
        observer.hooks.onJudged(pr, { ...judgement, tally: { ...judgement.tally, own: [] } });
        this.#lastJudged = pr;
        this.#alarm.watch(pr);
      },
      around: async (primitive, args, call) => {
        this.#lands ||= primitive.name === "jouet.pr_land";
        const done = hasOtherEffects(primitive, args)
          ? await guard.journal(`${primitive.name} ${args.task ?? args.method ?? ""}`.trimEnd())
          : undefined;
        return timeline.time(primitive.name, args, call).finally(() => done?.("ended"));
      },
      exclusive: async (key, work) => {
        await this.#awaitGates();
        return guard.exclusive(key, work);
      },
      pause: async (pr, ms, leftMs) => {
        this.#alarm.watch(pr);
        this.reporter?.publishInterim();
        await noteWatched(this.#core, run, observer);
        await this.#live.waiting(this.#alarm.pause(ms, leftMs, signal));
      },
    };
  }
}
