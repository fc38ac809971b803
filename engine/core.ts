import type { Agent } from "../runtime/base/agent.ts";
import { type Clock, systemClock } from "../runtime/base/clock.ts";
import { commandAgent } from "../runtime/workspace/agent/command-agent.ts";
import { AutomationLoader } from "./automation/loader.ts";
import { AutomationRegistry } from "./automation/registry.ts";
import { Bus } from "./background/bus.ts";
import type { Log } from "./background/log.ts";
import { Access } from "./github/access.ts";
import { Directory } from "./github/directory.ts";
import { Wakes } from "./runs/wakes.ts";
import type { EngineSettings } from "./settings/settings.ts";
import type { Sql } from "./store/sql.ts";
import { PrIndex } from "./triggers/intake/pr-index.ts";
import { Pool } from "./workers/pool.ts";

/** What every part of the service works with. A command that runs an automation with no service makes one too. */
export interface Core {
  settings: EngineSettings;
  log: Log;
  clock: Clock;
  agent: Agent;
  /** Aborts when the process has nothing more to do. */
  signal: AbortSignal;
  sql: Sql;
  bus: Bus;
  access: Access;
  directory: Directory;
  prs: PrIndex;
  registry: AutomationRegistry;
  loader: AutomationLoader;
  pool: Pool;
  wakes: Wakes;
}

export const createCore = async (
  given: Pick<Core, "settings" | "log" | "signal" | "sql"> & Partial<Pick<Core, "clock" | "agent">>,
): Promise<Core> => {
  const { settings, sql } = given;
  const access = new Access({ clock: systemClock, ...given });
  const registry = await AutomationRegistry.open(settings.env, sql);
  const bus = new Bus(sql);
  return {
    clock: systemClock,
    agent: commandAgent,
    ...given,
    bus,
    pool: new Pool(settings.vmMemoryBytes),
    wakes: new Wakes(bus, settings.receivesWebhooks),
    access,
    directory: new Directory(access),
    prs: new PrIndex(access),
    registry,
    loader: new AutomationLoader({ settings, sql, access, registry }),
  };
};
