import { existsSync } from "node:fs";
import { join } from "node:path";
import { JouetError } from "../runtime/errors.ts";
import { checkRepo } from "../runtime/github/target.ts";
import type { Host } from "../runtime/host.ts";
import { type Catalog, findRoutine, type RoutineSource } from "../runtime/routine/catalog.ts";
import { load, type Routine } from "../runtime/routine/routine.ts";
import { builtinSource } from "../runtime/routine/sources/builtin.ts";
import { directorySource } from "../runtime/routine/sources/directory.ts";
import { remoteSource } from "../runtime/routine/sources/remote.ts";
import type { Workflow } from "./host.ts";
import { isPrivileged } from "./trust.ts";

/** On a privileged event the workspace may hold a stranger's routines, so it is not looked at. */
const repositorySource = (host: Host, { repo, eventName, sha, workspace }: Workflow): RoutineSource => {
  if (isPrivileged(eventName)) return remoteSource(host.github, repo, undefined);
  const folder = [host.workTree?.root ?? workspace, workspace]
    .map((root) => join(root, ".jouet/routines"))
    .find(existsSync);
  return folder ? directorySource(folder) : remoteSource(host.github, repo, sha);
};

export const ownCatalog = (host: Host, workflow: Workflow): Catalog => [
  builtinSource,
  repositorySource(host, workflow),
];

/** The routine that the input names, and the routines that it can call. */
export const chooseRoutine = async (
  host: Host,
  workflow: Workflow,
  input: string,
): Promise<{ routine: Routine; catalog: Catalog }> => {
  if (!/[/@]/.test(input)) {
    const catalog = ownCatalog(host, workflow);
    return { routine: await findRoutine(catalog, input), catalog };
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
