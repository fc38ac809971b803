import type { Catalog } from "../../runtime/routine/catalog.ts";
import { localCatalog } from "../../runtime/routine/sources/local.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";

export const userCatalog = (): Catalog => localCatalog(process.env, findWorkTree(process.cwd()).root);
