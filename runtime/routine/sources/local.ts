import { join } from "node:path";
import { findDirectories } from "../../base/directories.ts";
import type { Env } from "../../base/host.ts";
import type { Catalog } from "../catalog.ts";
import { builtinSource } from "./builtin.ts";
import { directorySource, enforcedSource } from "./directory.ts";
import { installedSource } from "./plugins.ts";
import { repositorySource } from "./repository.ts";

/** The routines of someone on this machine, with those of the work tree at `root` if there is one. */
export const localCatalog = (env: Env, root: string | undefined): Catalog => {
  const directories = findDirectories(env);
  const { system, config, state } = directories;
  return [
    builtinSource,
    enforcedSource(join(system, "routines")),
    ...(config ? [directorySource(join(config, "routines"))] : []),
    ...(root ? [repositorySource(root, state)] : []),
    installedSource(directories, root),
  ];
};
