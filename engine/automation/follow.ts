import { unwatchFile, watchFile } from "node:fs";
import { logFailure } from "../background/chore.ts";
import type { Core } from "../core.ts";
import { type DefinitionProblem, problemText } from "./parse.ts";

/** By polling, which also sees a file that an editor replaces, or that does not exist yet. */
const FILE_POLL_MS = 500;

/** Keeps the registry in step with the operator's file and the repositories, and logs their mistakes. */
export const followDefinitions = (core: Core): void => {
  const { registry, loader, bus, log, signal } = core;
  const tell = (problems: DefinitionProblem[]): void => {
    for (const problem of problems) log.error({ automation: problem.automation }, problemText(problem));
  };
  tell(registry.problems());
  registry.on("change", tell);

  watchFile(registry.operatorPath, { interval: FILE_POLL_MS }, () => registry.readOperator());
  signal.addEventListener("abort", () => unwatchFile(registry.operatorPath));

  bus.on("repository", (repo) => {
    loader.forget(repo.id);
    loader
      .automationsOf(repo)
      .catch((error: unknown) => logFailure(core, `reading the automations of ${repo.name}`, error));
  });
};
