import { withoutLauncher } from "../../shell/launchers.ts";
import { setOf } from "../../shell/parse.ts";
import type { CheckScope } from "../check.ts";
import { classifyCargo } from "./cargo.ts";
import { classifyHk, classifyJouet } from "./hk.ts";
import { classifyTask } from "./tasks.ts";
import { classifyTool } from "./tools.ts";

/** Options with which a command succeeds without checking anything. */
const IDLE = setOf("--help -h --version -V --list --dry-run --watch --collect-only");

/** What a command that runs in `cwd` checks, if it is a test, lint or build command. */
export const classify = async (given: string[], cwd: string): Promise<CheckScope | undefined> => {
  const words = withoutLauncher(given);
  const [program = "", ...args] = words;
  if (args.some((word) => IDLE.has(word))) return undefined;
  if (/^(cargo|mbx|cross)$/.test(program)) return classifyCargo(args, cwd);
  if (program === "hk") return classifyHk(args);
  if (program === "jouet") return classifyJouet(args);
  return classifyTask(words) ?? classifyTool(words);
};
