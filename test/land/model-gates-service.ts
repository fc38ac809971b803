import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { assembleParts } from "../../engine/admin/parts.ts";
import { pauseAutomation, resumeAutomation } from "../../engine/admin/pause.ts";
import { cancelRun } from "../../engine/admin/run-controls.ts";
import { fireForPr } from "../../engine/gates/find.ts";
import { ActiveRun } from "../../engine/runs/active-run.ts";
import { execute } from "../../engine/runs/execute.ts";
import { readSettings } from "../../engine/settings/settings.ts";
import { findRun, viewOf } from "../../engine/store/history.ts";
import { claimById, reclaim } from "../../engine/store/leases.ts";
import { openStore } from "../../engine/store/open.ts";
import { enqueue, laneOf } from "../../engine/store/queue.ts";
import { BY_HAND } from "../../engine/store/run-row.ts";
import { Simulator } from "../../fixtures/github/index.ts";

/**
 * The service's own runs, gates and SQLite store in this process, against a simulator on loopback. It has no webhooks
 * and no timers: a run starts when the history says so, or when a landing waits for it.
 */
export const steppedService = async (pool) => {
  const home = mkdtempSync(join(tmpdir(), "jouet-gates-"));
  const sim = new Simulator();
  const repo = sim.repo("acme/widgets");
  const app = sim.githubApp();
  const served = { id: repo.id, name: repo.fullName, installation: app.install("acme").id };
  const env = {
    HOME: home,
    JOUET_SYSTEM_DIR: join(home, "system"),
    JOUET_GITHUB_API_URL: await sim.listen(),
    JOUET_WRITES_PER_MINUTE: "60000",
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
  };
  const settings = readSettings(env);
  const life = new AbortController();
  const underWay = new Set();
  let core: Awaited<ReturnType<typeof assembleParts>>;

  /** With `diesAt`, the process dies as GitHub gets that request, and stores nothing more of the run. */
  const runQueued = async (id, diesAt?) => {
    const run = await core.sql.write((query) => claimById(query, "service", id));
    if (!run) return;
    const active = new ActiveRun(run, core.clock);
    if (diesAt) sim.before(diesAt, () => active.cancel("shutdown", "the process died"));
    const { store } = await execute(core, active);
    if (!(diesAt && active.signal.aborted)) await core.sql.write(store);
  };

  const unclaimed = (where, ...values) =>
    core.sql.read<{ id: string }>(`SELECT id FROM runs WHERE ${where} AND owner IS NULL ORDER BY seq`, ...values);

  /** A run that was cut short is resumed before the next in its lane. */
  const runLane = async (lane, where = "status IN ('queued', 'running')") => {
    const [next] = await unclaimed(`lane = ? AND ${where}`, lane);
    if (next) await runQueued(next.id);
  };

  const start = async () => {
    const sql = await openStore(env);
    core = { ...(await assembleParts({ settings, sql, log: pino({ level: "silent" }), signal: life.signal })), pool };
    core.bus.on("awaited", (lane) => underWay.add(runLane(lane)));
    await reclaim(sql, "service");
  };
  await start();

  const fullName = async (name) => {
    await core.loader.automationsOf(served);
    return `${served.name}/${name}`;
  };
  const service = {
    sim,
    repo,
    /** Fires an automation for a PR as its trigger would, and gives the run. A disabled one is not fired. */
    async run(name, pr, { byHand = false, diesAt = undefined } = {}) {
      const automation = core.registry.byName(await fullName(name));
      if (!automation) return undefined;
      const fire = await fireForPr(core, automation, { repo: served, number: pr.number });
      const given = byHand ? { ...fire, trigger: BY_HAND, collapses: false } : fire;
      await runLane(laneOf(fire), "status = 'running'");
      const id = await core.sql.write((query) => enqueue(query, given));
      await runQueued(id, diesAt);
      await Promise.all(underWay);
      if (diesAt) await service.restart();
      return viewOf(core.sql.read, await findRun(core.sql.read, id));
    },
    /** Resumes every run that was cut short, or with `cancels` has each end as cancelled. */
    async resumeRuns({ cancels }) {
      for (const { id } of await unclaimed("status = 'running'")) {
        if (cancels) await core.sql.write((query) => cancelRun(query, id));
        await runQueued(id);
      }
    },
    async restart() {
      await core.sql.close();
      await start();
    },
    rereadDefinitions: () => core.loader.forget(repo.id),
    pause: async (name) => pauseAutomation(core, await fullName(name)),
    resume: async (name) => resumeAutomation(core, await fullName(name)),
    async close() {
      life.abort();
      await Promise.all([core.sql.close(), sim.close()]);
      rmSync(home, { recursive: true, force: true });
    },
  };
  return service;
};
