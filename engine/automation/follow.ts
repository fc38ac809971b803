import { unwatchFile, watchFile } from "node:fs";
import { coalesced, logFailure, persist } from "../background/chore.ts";
import type { FiringContext } from "./fires.ts";
import type { AutomationLoader } from "./loader.ts";
import { type DefinitionProblem, problemText } from "./parse.ts";

/** The file is polled, because that also sees one that an editor replaces, or that does not exist yet. */
const FILE_POLL_MS = 500;

/** Keeps the registry in step with the operator's file and the repositories, and logs their mistakes. */
export const followDefinitions = (context: FiringContext & { loader: AutomationLoader }): void => {
  const { registry, loader, bus, log, signal } = context;
  const logProblems = (problems: DefinitionProblem[]): void => {
    for (const problem of problems) log.error({ automation: problem.automation }, problemText(problem));
  };
  logProblems(registry.problems());
  registry.on("change", logProblems);

  const reread = (): void => registry.readOperator();
  watchFile(registry.operatorPath, { interval: FILE_POLL_MS }, reread);
  signal.addEventListener("abort", () => unwatchFile(registry.operatorPath, reread));

  bus.on("repository", (repo) => {
    loader.forget(repo.id);
    loader
      .automationsOf(repo)
      .catch((error: unknown) => logFailure(context, `reading the automations of ${repo.name}`, error));
  });
};

/** Runs `load` now and whenever the definitions change, each time until it succeeds. Gives a way to ask for it again. */
export const loadOnChange = (context: FiringContext, doing: string, load: () => Promise<void>): (() => void) => {
  const reload = coalesced(context, doing, () => persist(context, doing, load));
  context.registry.on("change", reload);
  reload();
  return reload;
};
