import { join } from "node:path";
import { findDirectories } from "../runtime/directories.ts";
import { findWorkTree } from "../runtime/git/work-tree.ts";
import type { Catalog } from "../runtime/routine/catalog.ts";
import { builtinSource } from "../runtime/routine/sources/builtin.ts";
import { directorySource, enforcedSource } from "../runtime/routine/sources/directory.ts";
import { repositorySource } from "../runtime/routine/sources/repository.ts";

export const userCatalog = (): Catalog => {
  const { system, config, state } = findDirectories(process.env);
  return [
    builtinSource,
    enforcedSource(join(system, "routines")),
    ...(config ? [directorySource(join(config, "routines"))] : []),
    repositorySource(findWorkTree(process.cwd()).root, state),
  ];
};
