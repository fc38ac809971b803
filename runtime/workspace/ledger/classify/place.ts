import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { directoriesUpward } from "../../deps/packages/project-files.ts";
import type { CheckScope } from "../check.ts";

/** Whether the program, started in a subdirectory, works on the project that is at the root. */
const reachesRoot = (program: string, root: string, cwd: string): boolean => {
  if (/^(hk|jouet)$/.test(program)) return true;
  // For cargo, `coversWorkspace` has already decided which packages the run covers.
  if (/^(cargo|mbx|cross)$/.test(program)) return existsSync(join(root, "Cargo.toml"));
  if (!/^(npm|pnpm|yarn|bun|aube)$/.test(program)) return false;
  return !directoriesUpward({ root, cwd }).some((each) => each !== root && existsSync(join(each, "package.json")));
};

/** Marks a run in a subdirectory as partial, so that only another run there can supersede it. */
export const narrowToDirectory = (check: CheckScope, program: string, root: string, cwd: string): CheckScope => {
  const inner = relative(root, cwd);
  if (inner === "" || reachesRoot(program, root, cwd)) return check;
  const selection = check.full ? "everything" : check.selector;
  return { ...check, full: false, selector: selection && `${selection} in ${inner}` };
};
