import { TransientError } from "../../../runtime/github/api/failures.ts";
import { fitsRepo } from "../../automation/automation.ts";
import { triggersOf } from "../../automation/triggers.ts";
import { logFailure } from "../../background/chore.ts";
import type { Core } from "../../core.ts";
import type { Repo } from "../../github/repo.ts";
import { enqueueAll } from "../../store/queue.ts";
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
  let outage: unknown;
  /** One owner's or repository's trouble holds up no other. */
  const trying = <T>(doing: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      core.signal.throwIfAborted();
      if (error instanceof TransientError) outage = error;
      else logFailure(core, doing, error);
      return undefined;
    });

  const served: Repo[] = [];
  const unlisted: string[] = [];
  for (const owner of await directory.servedOwners()) {
    const repos = await trying(`listing the repositories of ${owner}`, directory.installedFor(owner));
    if (repos) served.push(...repos);
    else unlisted.push(`${owner}/*`);
  }
  const ids = new Set(served.map(({ id }) => id));
  for (const { repo } of registry.repositories) {
    if (ids.has(repo.id)) continue;
    // A list that could not be read does not say that the repository is gone.
    if (fitsRepo(unlisted, repo.name)) served.push(repo);
    else await loader.drop(repo.id);
  }

  const watching = registry.listening.filter((automation) =>
    triggersOf(automation, "github").some(({ github }) => github === "pr.changed"),
  );
  const named: string[] = [];
  for (const pattern of new Set(watching.flatMap(({ repo = [] }) => repo)))
    named.push(...((await trying(`listing ${pattern}`, directory.expand([pattern]))) ?? []));

  const done = new Set<number>();
  const visit = async (given: Repo | string): Promise<void> => {
    const repo = typeof given === "string" ? await directory.locate(given) : given;
    if (!done.has(repo.id)) await lookOver(core, repo);
    done.add(repo.id);
  };
  for (const given of [...served, ...named])
    await trying(`looking over ${typeof given === "string" ? given : given.name}`, visit(given));
  if (outage) throw outage;
};
