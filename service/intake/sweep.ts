import { PassingFailure } from "../../runtime/github/failures.ts";
import { triggersOf } from "../automation/triggers.ts";
import { logFailure } from "../chore.ts";
import type { Core } from "../core.ts";
import type { Repo } from "../github/repo.ts";
import { enqueueAll } from "../store/queue.ts";
import { automationsFor, openPrFires } from "./match.ts";

const lookOver = async (core: Core, repo: Repo): Promise<void> => {
  const fires = await openPrFires(core, repo, await automationsFor(core, repo), "sweep");
  await core.sql.write((query) => enqueueAll(query, fires));
  core.bus.send("queued", undefined);
};

/**
 * Reads every repository's automations, and fires `pr.changed` for each open PR.
 * A PR that became ready with no webhook to say so is then late, and never forgotten.
 */
export const sweep = async (core: Core): Promise<void> => {
  const { directory, registry, loader } = core;
  const served = await directory.served();
  const ids = new Set(served.map(({ id }) => id));
  for (const { repo } of registry.repositories) if (!ids.has(repo.id)) await loader.drop(repo.id);

  const watching = registry.listening.filter((automation) =>
    triggersOf(automation, "github").some(({ github }) => github === "pr.changed"),
  );
  const named = await directory.expand(watching.flatMap(({ repo = [] }) => repo));
  const done = new Set<number>();
  let outage: unknown;
  for (const given of [...served, ...named]) {
    try {
      const repo = typeof given === "string" ? await directory.locate(given) : given;
      if (!done.has(repo.id)) await lookOver(core, repo);
      done.add(repo.id);
    } catch (error) {
      core.signal.throwIfAborted();
      if (error instanceof PassingFailure) outage = error;
      else logFailure(core, `looking over ${typeof given === "string" ? given : given.name}`, error);
    }
  }
  if (outage) throw outage;
};
