import { hasOption, optionsAmong, optionText, readArguments } from "../../shell/options.ts";
import { setOf } from "../../shell/parse.ts";
import { type CheckScope, scopeOfSelection } from "../check.ts";
import type { RunKind } from "../entry.ts";

export interface Task {
  name: string;
  /** Its arguments, and the runner's options that may narrow it. */
  args: string[];
  directory: string | undefined;
}

const DIRECTORY = "-C --cd --prefix --dir --cwd --directory";
const VALUED = `${DIRECTORY} --filter -F --workspace -f --file --loglevel`;
/** These change how a task is run and shown, not what it covers. */
const NEUTRAL = setOf(`${DIRECTORY} -s --silent -q --quiet -k --keep-going -r --recursive --workspaces --if-present
  --loglevel --no-print-directory --force --raw --jobs`);
const PARALLEL = /^-j\d*$/;
/** Without `run`, these are the package manager's own commands. */
const OWN_COMMANDS = /^(ci|b|c)$/;

/** Which positional is the task's name. */
const namePlace = (program: string, [first = ""]: string[]): number | undefined => {
  if (/^(make|just|task)$/.test(program)) return 0;
  if (program === "mise") return /^(run|r)$/.test(first) ? 1 : undefined;
  if (!/^(npm|pnpm|yarn|bun|aube)$/.test(program)) return undefined;
  if (/^run(-script)?$/.test(first)) return 1;
  const isScript = program === "npm" ? /^(test|t)$/.test(first) : !OWN_COMMANDS.test(first);
  return isScript ? 0 : undefined;
};

/** The task that a task runner is asked to run. */
export const taskOf = ([program = "", ...words]: string[]): Task | undefined => {
  const read = readArguments(words, program === "npm" ? `${VALUED} -w` : VALUED);
  // `make -j 4 test`.
  const positionals = read.positionals.filter((word, at) => at > 0 || !/^\d+$/.test(word));
  const at = namePlace(program, positionals);
  const [name, ...args] = at === undefined ? [] : positionals.slice(at);
  if (name === undefined || hasOption(read, "-n --just-print --summary")) return undefined;
  const options = read.options.filter(({ name }) => !NEUTRAL.has(name) && !PARALLEL.test(name)).map(optionText);
  return { name, args: [...args, ...options, ...read.rest], directory: optionsAmong(read, DIRECTORY).at(-1)?.value };
};

const KINDS: [RegExp, RunKind][] = [
  [/^(test|t|ci|e2e)([:_-]|$)/, "test"],
  [/^(?!.*fix)(lint|check|typecheck)([:_-]|$)/s, "lint"],
  [/^(build|b|compile)([:_-]|$)/, "build"],
];

export const classifyTask = (words: string[]): CheckScope | undefined => {
  const task = taskOf(words);
  const [, kind] = (task && KINDS.find(([names]) => names.test(task.name))) ?? [];
  if (!task || !kind || task.args.includes("--fix")) return undefined;
  const isWhole = /^[a-z\d]+$/.test(task.name) && task.args.length === 0;
  return { ...scopeOfSelection(kind, "task", isWhole ? [] : [task.name, ...task.args]), directory: task.directory };
};
