import { resolve } from "node:path";
import { findRoutine } from "../../runtime/routine/catalog.ts";
import { localCatalog } from "../../runtime/routine/sources/local.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";
import { type Automation, PROMPT_ROUTINE } from "./automation.ts";
import type { LoadedRoutine, RoutinePlace } from "./loader.ts";
import { promptRoutine } from "./prompt.ts";
import type { AutomationRegistry } from "./registry.ts";

type Operator = Pick<AutomationRegistry, "env" | "operatorPath">;

/** An automation's `cwd`, which may start with `~` and is otherwise read from the automations file's folder. */
export const resolveFolder = ({ env, operatorPath }: Operator, cwd: string): string =>
  resolve(operatorPath, "..", cwd.replace(/^~(?=\/|$)/, env.HOME ?? "~"));

export const localPlace = (operator: Operator, cwd: string | undefined): RoutinePlace => {
  const workTree = cwd ? findWorkTree(resolveFolder(operator, cwd)) : undefined;
  return { catalog: localCatalog(operator.env, workTree?.root), workTree };
};

/** The routine of one of the operator's automations. */
export const localRoutine = async (
  operator: Operator,
  { routine, cwd }: Pick<Automation, "routine" | "cwd">,
): Promise<LoadedRoutine> => {
  const { catalog, workTree } = localPlace(operator, cwd);
  return {
    routine: await (routine === PROMPT_ROUTINE ? promptRoutine() : findRoutine(catalog, routine)),
    catalog,
    workTree,
  };
};
