import type { Agent } from "../runtime/base/agent.ts";
import { type Clock, systemClock } from "../runtime/base/clock.ts";
import { commandAgent } from "../runtime/workspace/agent/command-agent.ts";
import type { Identity } from "../service/github/probot.ts";
import type { Logger } from "../service/log.ts";
import { Loader } from "./automation/loader.ts";
import { Registry } from "./automation/registry.ts";
import { Bus } from "./background/bus.ts";
import { Access } from "./github/access.ts";
import { Directory } from "./github/directory.ts";
import { Wakes } from "./runs/wakes.ts";
import type { Settings } from "./settings.ts";
import type { Sql } from "./store/sql.ts";
import { PrIndex } from "./triggers/intake/pr-index.ts";
import { Pool } from "./workers/pool.ts";

/** What every part of the service works with. A command that runs an automation with no service makes one too. */
export interface Core {
  settings: Settings;
  log: Logger;
  clock: Clock;
  agent: Agent;
  /** Aborts when the process has nothing more to do. */
  signal: AbortSignal;
  sql: Sql;
  bus: Bus;
  /** Absent with neither an App nor a webhook secret. */
  identity: Identity | undefined;
  access: Access;
  directory: Directory;
  prs: PrIndex;
  registry: Registry;
  loader: Loader;
  pool: Pool;
  wakes: Wakes;
}

export const createCore = async (given: Pick<Core, "settings" | "log" | "signal" | "sql">): Promise<Core> => {
  const { settings, log, signal, sql } = given;
  const needsProbot = settings.app ?? settings.webhookSecret;
  const identity = needsProbot
    ? await (await import("../service/github/probot.ts")).openProbot(settings, log)
    : undefined;
  const access = new Access(settings, identity, log, signal);
  const registry = await Registry.open(settings.env, sql);
  const bus = new Bus(sql);
  return {
    ...given,
    clock: systemClock,
    agent: commandAgent,
    bus,
    pool: new Pool(settings.vmMemoryBytes),
    wakes: new Wakes(bus, settings.webhookSecret !== undefined),
    identity,
    access,
    directory: new Directory(access),
    prs: new PrIndex(access),
    registry,
    loader: new Loader({ settings, sql, access, registry }),
  };
};
