import type { CommandLine } from "../../shell/commands.ts";
import { withoutLauncher } from "../../shell/launchers.ts";
import { taskOf } from "./tasks.ts";

const REWRITES = [
  /^(rustfmt|prettier|black|isort|gofmt|gofumpt|goimports|stylua|shfmt|clang-format|dprint|pre-commit) /,
  /^((cargo|go|deno|taplo) fmt|(ruff|biome) format|hk (run )?fix|hk run pre-commit|jouet diag fix|git commit) /,
];
const REWRITING_TASK = /^(fmt|format|fix|lint[:_-]fix)([:_-]|$)/;
const CHANGES_NO_FILE =
  /^(cd|set|echo|printf|cat|ls|head|tail|grep|wc|true|git (add|status|diff|log|show|push)|gh pr create) /;

const startOf = (words: string[]): string => `${words.slice(0, 3).join(" ")} `;

const rewrites = (words: string[]): boolean =>
  REWRITES.some((pattern) => pattern.test(startOf(words))) || REWRITING_TASK.test(taskOf(words)?.name ?? "");

/** Whether all that a line can change in files is the doing of a formatter or a commit hook. */
export const onlyRewrites = ({ invocations, redirectsToFile }: CommandLine): boolean => {
  const changing = invocations
    .map(({ words }) => withoutLauncher(words))
    .filter((words) => !CHANGES_NO_FILE.test(startOf(words)));
  return !redirectsToFile && changing.length > 0 && changing.every(rewrites);
};
