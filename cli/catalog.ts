import { findWorkTree } from "../runtime/git/work-tree.ts";
import type { Catalog } from "../runtime/routine/catalog.ts";
import { localCatalog } from "../runtime/routine/sources/local.ts";

export const userCatalog = (): Catalog => localCatalog(process.env, findWorkTree(process.cwd()).root);
