import { existsSync } from "node:fs";
import type { RoutineEvent, WorkTree } from "../../runtime/base/host.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";
import type { Loaded } from "./loader.ts";

/** A folder may be gone by the time that it is asked about. */
export const workTreeAt = (folder: string): WorkTree | undefined =>
  existsSync(folder) ? findWorkTree(folder) : undefined;

/** With no `cwd`, a hook's run works where its session does. That checkout never supplies the routine. */
export const withSessionWorkTree = (loaded: Loaded, event: RoutineEvent | undefined): Loaded =>
  event?.kind === "hook" && !loaded.workTree
    ? { ...loaded, workTree: workTreeAt((event.payload as { cwd: string }).cwd) }
    : loaded;
