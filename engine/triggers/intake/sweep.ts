import { TransientError } from "../../../runtime/github/api/failures.ts";
import { fitsRepo } from "../../automation/automation.ts";
import type { FiringContext } from "../../automation/fires.ts";
import { triggersOf } from "../../automation/triggers.ts";
import { logFailure } from "../../background/chore.ts";
import type { Repo } from "../../github/repo.ts";
import { PR_CHANGED } from "../../github/webhook-payload.ts";
import { enqueueAll } from "../../store/queue.ts";
import { automationsFor, type MatchContext, openPrFires } from "./match.ts";

const fireForOpenPrs = async (context: FiringContext & MatchContext, repo: Repo): Promise<void> => {
  const fires = await openPrFires(context, repo, await automationsFor(context, repo), "sweep");
  await context.sql.write((query) => enqueueAll(query, fires));
  context.bus.send("queued", undefined);
};

/**
 * Reads every repository's automations, and fires `pr.changed` for each open PR.
 * A PR that became ready with no webhook to say so is then late, and never forgotten.
 */
export const sweep = async (context: FiringContext & MatchContext): Promise<void> => {
  const { directory, registry, loader } = context;
  let outage: unknown;
  /** A failure for one owner or repository must not stop the sweep of the others. */
  const orSkip = <T>(doing: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      context.signal.throwIfAborted();
      if (error instanceof TransientError) outage = error;
      else logFailure(context, doing, error);
      return undefined;
    });

  const served: Repo[] = [];
  const unlisted: string[] = [];
  for (const owner of await directory.servedOwners()) {
    const repos = await orSkip(`listing the repositories of ${owner}`, directory.installedFor(owner));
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
    triggersOf(automation, "github").some(({ github }) => github === PR_CHANGED),
  );
  const named: string[] = [];
  for (const pattern of new Set(watching.flatMap(({ repo = [] }) => repo)))
    named.push(...((await orSkip(`listing ${pattern}`, directory.expand([pattern]))) ?? []));

  const done = new Set<number>();
  const visit = async (given: Repo | string): Promise<void> => {
    const repo = typeof given === "string" ? await directory.locate(given) : given;
    if (!done.has(repo.id)) await fireForOpenPrs(context, repo);
    done.add(repo.id);
  };
  for (const given of [...served, ...named])
    await orSkip(`looking over ${typeof given === "string" ? given : given.name}`, visit(given));
  if (outage) throw outage;
};
