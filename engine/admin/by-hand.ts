import { pino } from "pino";
import { EXIT, JouetError } from "../../runtime/base/errors.ts";
import type { Env, Outcome } from "../../runtime/base/host.ts";
import { worstExitCode } from "../../runtime/github/event/worst.ts";
import { AGENT_RUN, assertOutsideAgent } from "../../runtime/workspace/agent/recursion.ts";
import { type Automation, fitsRepo } from "../automation/automation.ts";
import { firesByHand } from "../automation/fires.ts";
import { logFailure } from "../background/chore.ts";
import { fireForPr } from "../gates/find.ts";
import { awaitRun } from "../runs/await-run.ts";
import { Dispatcher } from "../runs/dispatcher.ts";
import { isOver, type RunView, viewOf } from "../store/history.ts";
import { claimById, claimInLane, withdraw } from "../store/leases.ts";
import { enqueueAll, type Fire } from "../store/queue.ts";
import { BY_HAND } from "../store/run-row.ts";
import { usesAgent } from "../triggers/intake/untrusted-authors.ts";
import { commandSettings } from "./command-settings.ts";
import { type Desk, findAutomation } from "./desk.ts";
import { assembleParts, type EngineParts } from "./parts.ts";
import { subjectOf } from "./runs.ts";

const LOOK_MS = 500;

/** A service that is running has the App's credentials, so the run is left to it. Otherwise it is run here. */
const seeThrough = async (
  core: EngineParts,
  dispatcher: Dispatcher,
  id: string,
  interrupt: AbortSignal,
): Promise<RunView> => {
  const { sql } = core;
  for (;;) {
    interrupt.throwIfAborted();
    const run = (await sql.hasService())
      ? undefined
      : await sql.write((query) => claimById(query, dispatcher.owner, id));
    if (run) void dispatcher.launch(run);
    const row = await awaitRun(core, id, LOOK_MS, interrupt);
    if (!row) throw new JouetError("not_found", `run ${id} is no longer in the history`);
    if (isOver(row)) return viewOf(sql.read, row);
    // Someone is waiting, so an outage is told and not sat out.
    const isSetBack = row.status === "queued" && row.attempts > 0 && row.owner === null && !(await sql.hasService());
    if (isSetBack)
      await sql.write((query) =>
        withdraw(query, id, { status: "failed", reason: row.reason ?? undefined, exitCode: EXIT.remote }),
      );
  }
};

/** With no service, nobody else would run the gate that a landing is waiting for. */
const runAwaitedGate = async ({ sql }: EngineParts, dispatcher: Dispatcher, lane: string): Promise<void> => {
  const run = (await sql.hasService())
    ? undefined
    : await sql.write((query) => claimInLane(query, dispatcher.owner, lane));
  if (run) void dispatcher.launch(run);
};

/** `--pr` is a number where the automation has one repository, and else OWNER/NAME#NUMBER. */
const fireForPrByHand = async (core: EngineParts, automation: Automation, word: string): Promise<Fire> => {
  const patterns = automation.home ? [automation.home.name] : automation.repo;
  const only = patterns?.length === 1 && !patterns[0]?.endsWith("/*") ? patterns[0] : undefined;
  const [, name = only, number] = word.trim().match(/^(?:([\w.-]+\/[\w.-]+)#|#?)([1-9]\d{0,8})$/) ?? [];
  if (!name || !number) throw new JouetError("usage", `--pr takes OWNER/NAME#NUMBER, not \`${word}\``);
  if (patterns && !fitsRepo(patterns, name))
    throw new JouetError("usage", `${name} is not one of the repositories of ${automation.name}`);
  const repo = automation.home ?? (await core.directory.locate(name));
  const fire = await fireForPr(core, automation, { repo, number: Number(number) });
  return { ...fire, trigger: BY_HAND, collapses: false };
};

const textOf = (run: RunView, isAlone: boolean): string =>
  [!isAlone && `${subjectOf(run)}:`, run.output?.trimEnd() || (run.reason && `${run.status}: ${run.reason}`)]
    .filter(Boolean)
    .join("\n");

/** What a command runs: it queues the runs, and then sees each through. */
interface Errand<T> {
  queue(core: EngineParts): Promise<string[]>;
  follow(ids: string[], see: (id: string) => Promise<RunView>): Promise<T>;
}

/** Runs automations from a command, with or without a service. */
export const runHere = async <T>(desk: Desk, env: Env, interrupt: AbortSignal, errand: Errand<T>): Promise<T> => {
  const life = new AbortController();
  const core = await assembleParts({
    settings: await commandSettings(desk.sql, env),
    log: pino({ level: "silent" }),
    sql: desk.sql,
    signal: life.signal,
  });
  const dispatcher = new Dispatcher(core, "command ");
  core.bus.on("awaited", (lane) => {
    runAwaitedGate(core, dispatcher, lane).catch((error: unknown) => logFailure(core, "starting a gate", error));
  });
  const ids: string[] = [];
  try {
    ids.push(...(await errand.queue(core)));
    return await errand.follow(ids, (id) => seeThrough(core, dispatcher, id, interrupt));
  } finally {
    await dispatcher.drain(0);
    // What was called off must not run when a service next starts.
    for (const id of ids)
      await core.sql.write((query) =>
        withdraw(query, id, { status: "skipped", reason: "the command that started it was stopped" }),
      );
    life.abort();
    await core.pool.close();
  }
};

/** `jouet automation run`: runs it now, paused or not, and exits as its routine does. */
export const runByHand = async (
  desk: Desk,
  name: string,
  env: Env,
  interrupt: AbortSignal,
  pr?: string,
): Promise<Outcome> => {
  const automation = findAutomation(desk, name);
  return runHere(desk, env, interrupt, {
    async queue(core) {
      // A service that takes the run does not have this environment, so the refusal cannot be left to the run.
      if (env[AGENT_RUN] === automation.name || (env[AGENT_RUN] && (await usesAgent(core.loader, automation))))
        assertOutsideAgent(env, `start ${automation.name}`);
      const fires =
        pr === undefined
          ? await firesByHand(core.directory, automation)
          : [await fireForPrByHand(core, automation, pr)];
      return core.sql.write((query) => enqueueAll(query, fires));
    },
    async follow(ids, see) {
      const runs: RunView[] = [];
      for (const id of ids) runs.push(await see(id));
      return {
        exitCode: worstExitCode(runs.map(({ exit_code }) => exit_code ?? EXIT.failed)),
        json: runs.length === 1 ? runs[0] : { runs },
        text: runs.map((run) => textOf(run, runs.length === 1)).join("\n"),
      };
    },
  });
};
