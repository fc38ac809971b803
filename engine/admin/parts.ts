import type { Agent } from "../../runtime/base/agent.ts";
import type { Clock } from "../../runtime/base/clock.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { commandAgent } from "../../runtime/workspace/agent/command-agent.ts";
import { AutomationLoader } from "../automation/loader.ts";
import { AutomationRegistry } from "../automation/registry.ts";
import { Bus } from "../background/bus.ts";
import type { Log } from "../background/log.ts";
import { GitHubAccess } from "../github/access.ts";
import { RepoDirectory } from "../github/directory.ts";
import type { EngineSettings } from "../settings/settings.ts";
import type { Sql } from "../store/sql.ts";
import { PrIndex } from "../triggers/intake/pr-index.ts";
import { WorkerPool } from "../workers/pool.ts";

/** What an engine is given. The clock is the store's, and the agent the user's command, unless they are given too. */
interface EngineInputs {
  settings: EngineSettings;
  log: Log;
  sql: Sql;
  /** Aborts when the engine stops. */
  signal: AbortSignal;
  clock?: Clock | undefined;
  agent?: Agent | undefined;
}

/** The objects of which an engine has one each. Only code that wires them together takes all of them. */
export interface EngineParts extends EngineInputs {
  clock: Clock;
  agent: Agent;
  bus: Bus;
  access: GitHubAccess;
  directory: RepoDirectory;
  prs: PrIndex;
  registry: AutomationRegistry;
  loader: AutomationLoader;
  pool: WorkerPool;
}

/** Builds the parts and starts none. `createEngine` uses it, and so does a command that runs automations itself. */
export const assembleParts = async (inputs: EngineInputs): Promise<EngineParts> => {
  const { settings, sql, clock = sql.clock, agent = commandAgent } = inputs;
  if (clock !== sql.clock) throw new JouetError("usage", "createEngine and openStore must be given the same clock");
  const access = new GitHubAccess({ ...inputs, clock });
  const registry = await AutomationRegistry.open(settings.env, sql);
  const bus = new Bus(sql);
  return {
    ...inputs,
    clock,
    agent,
    bus,
    pool: new WorkerPool(settings.vmMemoryBytes),
    access,
    directory: new RepoDirectory(access),
    prs: new PrIndex(access, clock),
    registry,
    loader: new AutomationLoader({ settings, sql, access, registry }),
  };
};
