import { existsSync } from "node:fs";
import type { RoutineEvent, WorkTree } from "../../runtime/base/host.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";
import type { RoutinePlace } from "./loader.ts";

/** The work tree of a folder, which may have been deleted since its session ended. */
export const workTreeAt = (folder: string): WorkTree | undefined =>
  existsSync(folder) ? findWorkTree(folder) : undefined;

/** With no `cwd`, a hook's run works where its session does. That checkout never supplies the routine. */
export const withSessionWorkTree = <Place extends RoutinePlace>(
  loaded: Place,
  event: RoutineEvent | undefined,
): Place =>
  event?.kind === "hook" && !loaded.workTree
    ? { ...loaded, workTree: workTreeAt((event.payload as { cwd: string }).cwd) }
    : loaded;
