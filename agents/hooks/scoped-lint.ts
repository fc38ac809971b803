import { withinTime } from "../../runtime/base/clock.ts";
import { compareFiles } from "../../runtime/workspace/git/read-only.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";
import { classify } from "../../runtime/workspace/ledger/classify/index.ts";
import type { LedgerHost } from "../../runtime/workspace/ledger/ledger.ts";
import type { ProgramCall } from "../../runtime/workspace/shell/commands.ts";
import { withoutLauncher } from "../../runtime/workspace/shell/launchers.ts";
import { hasOption, readArguments } from "../../runtime/workspace/shell/options.ts";

export const SCOPED_LINT = "scoped-lint";
export const SCOPED_LINT_WARNING = `This lints the whole project. While you iterate, \`jouet diag check --changed\` checks only what you changed; keep the full lint for once, at the end. [jouet rule: ${SCOPED_LINT}]`;

const PROBE_MS = 200;

const isClippyCut = (args: string[], all: string[][]): boolean => {
  const read = readArguments(args[0]?.startsWith("+") ? args.slice(1) : args, "-p --color");
  const isAsInCi =
    /-D ?warnings|--deny[ =]warnings/.test(args.join(" ")) && hasOption(read, "--workspace --all-targets");
  const isCut = all.some(([program]) => program === "head" || program === "tail");
  return read.positionals[0] === "clippy" && !hasOption(read, "-p --package --fix") && isCut && !isAsInCi;
};

const lintsEverything = ([program, ...args]: string[], all: string[][]): boolean => {
  if (program === "cargo") return isClippyCut(args, all);
  if (program === "eslint") return (args.includes(".") || args.includes("./")) && !args.includes("--fix");
  if (program !== "mise") return false;
  const { positionals, rest } = readArguments(args);
  return /^(run|r) lint$/.test([...positionals, ...rest].join(" "));
};

const isKnownClean = async ({ env, signal }: LedgerHost, cwd: string): Promise<boolean> => {
  const probe = async (signal: AbortSignal): Promise<string> =>
    compareFiles({ workTree: findWorkTree(cwd), env, signal }, "status", ["--porcelain", "-unormal"]);
  return (await withinTime(PROBE_MS, signal, probe).catch(() => undefined)) === "";
};

/** Whether a line lints the whole project in the middle of the work, rather than as its last check. */
export const lintsTooMuch = async (host: LedgerHost, invocations: ProgramCall[]): Promise<boolean> => {
  const all = invocations.map(({ words }) => withoutLauncher(words));
  const lint = invocations[all.findIndex((words) => lintsEverything(words, all))];
  if (!lint) return false;
  for (const { words, cwd } of invocations) if ((await classify(words, cwd ?? "/"))?.kind === "test") return false;
  return lint.cwd === undefined || !(await isKnownClean(host, lint.cwd));
};
