import { existsSync } from "node:fs";
import { join } from "node:path";
import { JouetError } from "../runtime/errors.ts";
import { checkRepo } from "../runtime/github/target.ts";
import type { Host } from "../runtime/host.ts";
import { type Catalog, findFile, noSuchRoutine, type RoutineSource } from "../runtime/routine/catalog.ts";
import { load, type Routine } from "../runtime/routine/routine.ts";
import { builtinSource } from "../runtime/routine/sources/builtin.ts";
import { directorySource } from "../runtime/routine/sources/directory.ts";
import { remoteSource } from "../runtime/routine/sources/remote.ts";
import type { Workflow } from "./host.ts";
import { isPrivileged } from "./trust.ts";

/** On a privileged event the workspace may hold a stranger's routines, so it is not looked at. */
const repositorySources = (host: Host, { repo, eventName, sha, workspace }: Workflow): RoutineSource[] => {
  if (isPrivileged(eventName)) return [remoteSource(host.github, repo, undefined)];
  const roots = new Set([host.workTree?.root ?? workspace, workspace]);
  const folders = [...roots].map((root) => join(root, ".jouet/routines")).filter(existsSync);
  return folders.length > 0 ? folders.map((folder) => directorySource(folder)) : [remoteSource(host.github, repo, sha)];
};

export const ownCatalog = (host: Host, workflow: Workflow): Catalog => [
  builtinSource,
  ...repositorySources(host, workflow),
];

/** Whoever tries a new routine from its own PR needs to hear why it is not found. */
const noSuchOwnRoutine = async (catalog: Catalog, { eventName }: Workflow, name: string): Promise<JouetError> => {
  const error = await noSuchRoutine(catalog, name);
  if (!isPrivileged(eventName)) return error;
  const message = `${error.message}; on ${eventName}, routines come from the default branch`;
  return new JouetError(error.code, message, { hint: error.hint });
};

/** The routine that the input names, and the routines that it can call. */
export const chooseRoutine = async (
  host: Host,
  workflow: Workflow,
  input: string,
): Promise<{ routine: Routine; catalog: Catalog }> => {
  if (!/[/@]/.test(input)) {
    const catalog = ownCatalog(host, workflow);
    const file = await findFile(catalog, input);
    if (!file) throw await noSuchOwnRoutine(catalog, workflow, input);
    return { routine: await load(file), catalog };
  }
  const [, repo, name, ref] = input.match(/^([\w.-]+\/[\w.-]+)\/([\w-]+)@(\S+)$/) ?? [];
  if (!repo || !name)
    throw new JouetError("usage", `the input routine takes NAME or OWNER/REPO/NAME@REF, not \`${input}\``);
  const source = remoteSource(host.github, checkRepo(repo), ref);
  const file = await source.open(name);
  if (!file)
    throw new JouetError("not_found", `no routine \`${name}\` in .jouet/routines of ${repo} at ${ref}`, {
      hint: "a private repository needs a token that can read it",
    });
  return { routine: await load(file), catalog: [builtinSource, source] };
};
