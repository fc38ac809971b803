import { isAbsolute, resolve } from "node:path";
import { type AndOr, type Command, forEachChild, type Redirection, type Statement, type SyntaxNode } from "unbash";
import { baseName, parseScript, type Word, wordsOf } from "./parse.ts";
import { withoutWrappers } from "./wrappers.ts";

/** One program that a command line starts. */
export interface ProgramCall {
  words: string[];
  /** Undefined after a `cd` that cannot be followed. */
  cwd: string | undefined;
  /** The line's exit code, where it tells how this program ended. */
  exitCode: number | undefined;
}

export interface CommandLine {
  invocations: ProgramCall[];
  changesDirectory: boolean;
  redirectsToFile: boolean;
}

/** The state of the shell while a line is read. A subshell gets a copy. */
interface Shell {
  line: CommandLine;
  home: string | undefined;
  cwd: string | undefined;
  pipefail: boolean;
  /** How many `$(...)` and `sh -c` stand around it. */
  depth: number;
}

type Code = number | undefined;

/** The deepest `$(...)` or `sh -c` that is read. Each level is parsed again, so depth multiplies the time. */
const DEEPEST_SHELL = 8;
const LONGEST_PATH = 1024;

const writesFile = (redirection: Redirection): boolean =>
  redirection.type === "Redirect" &&
  redirection.operator.includes(">") &&
  !/^(\/dev\/null|\d|-)$/.test(redirection.target?.value ?? "");

const destination = ({ cwd, home }: Shell, args: Word[]): string | undefined => {
  const [target] = args.filter(({ value }) => !/^(-[LP]|--)$/.test(value));
  if (!target) return home;
  if (!target.isLiteral || /^[-+]/.test(target.value)) return undefined;
  if (target.text.startsWith("~")) {
    return /^~(\/|$)/.test(target.value) ? home && resolve(home, `.${target.value.slice(1)}`) : undefined;
  }
  return isAbsolute(target.value) ? resolve(target.value) : cwd && resolve(cwd, target.value);
};

/** The option that stands before `pipefail`, as in `set -euo pipefail`. */
const pipefailSwitch = (words: string[]): string | undefined => words[words.indexOf("pipefail") - 1];

const visitInnerShell = (words: string[], shell: Shell, code: Code): void => {
  const at = words.findIndex((word) => /^-[a-z]*c$/.test(word));
  const script = at > 0 && parseScript(words[at + 1] ?? "");
  const pipefail = pipefailSwitch(words)?.startsWith("-") ?? false;
  if (script) visit(script, { ...shell, pipefail }, code);
};

const visitCommand = (command: Command, shell: Shell, exitCode: Code): void => {
  forEachChild(command, (child) => visit(child, { ...shell }, undefined));
  const parsed = withoutWrappers(wordsOf(command));
  const words = parsed.map(({ value }) => value);
  if (words[0] === undefined) return;
  const program = baseName(words[0]);
  shell.line.invocations.push({ words, cwd: shell.cwd, exitCode });
  if (/^(cd|pushd|popd)$/.test(program)) {
    const to = program === "popd" ? undefined : destination(shell, parsed.slice(1));
    shell.cwd = to && to.length <= LONGEST_PATH ? to : undefined;
    shell.line.changesDirectory = true;
  }
  if (program === "set") shell.pipefail = pipefailSwitch(words)?.startsWith("-") ?? shell.pipefail;
  if (/^(ba|da|z)?sh$/.test(program)) visitInnerShell(words, shell, exitCode);
};

const visitList = (statements: readonly Statement[], shell: Shell, code: Code): void => {
  for (const statement of statements) {
    if (statement.background) visit(statement.command, { ...shell }, undefined);
    else visit(statement.command, shell, statement === statements.at(-1) ? code : undefined);
  }
};

/** Visits `a && b || c`. A failure is the last command's; a success is that of each command that had to pass. */
const visitChain = ({ commands, operators }: AndOr, shell: Shell, code: Code): void => {
  const lastOr = operators.lastIndexOf("||");
  const firstPassed = lastOr < 0 ? 0 : lastOr + 2;
  const first = code === 0 ? firstPassed : commands.length - 1;
  for (const [at, command] of commands.entries()) visit(command, shell, at >= first ? code : undefined);
};

/** Visits a loop, a branch or a substitution, whose commands may not have run. */
const visitUncertain = (node: SyntaxNode, shell: Shell): void => {
  const inner = { ...shell };
  forEachChild(node, (child) => visit(child, inner, undefined));
  if (inner.cwd !== shell.cwd) shell.cwd = undefined;
};

const visit = (node: SyntaxNode, shell: Shell, code: Code): void => {
  switch (node.type) {
    case "Script":
      if (node.errors?.length || shell.depth >= DEEPEST_SHELL) break;
      visitList(node.commands, { ...shell, depth: shell.depth + 1 }, code);
      break;
    case "CompoundList":
      visitList(node.commands, shell, code);
      break;
    case "AndOr":
      visitChain(node, shell, code);
      break;
    case "Pipeline": {
      const known = node.prefixes.some(({ type }) => type === "Negation") ? undefined : code;
      for (const command of node.commands) {
        const hasCode = shell.pipefail || command === node.commands.at(-1);
        visit(command, node.commands.length > 1 ? { ...shell } : shell, hasCode ? known : undefined);
      }
      break;
    }
    case "Subshell":
      visit(node.body, { ...shell }, code);
      break;
    case "BraceGroup":
      visit(node.body, shell, code);
      break;
    case "Redirected":
      forEachChild(node, (child) => visit(child, shell, child === node.command ? code : undefined));
      break;
    case "Command":
      visitCommand(node, shell, code);
      break;
    default:
      if (node.type === "Redirect" && writesFile(node)) shell.line.redirectsToFile = true;
      visitUncertain(node, shell);
  }
};

export interface ShellState {
  cwd: string;
  home?: string | undefined;
  /** The whole line's exit code, once it has run. */
  exitCode?: number | undefined;
}

/** The programs in a command line, in order, also those inside `$(...)` and `sh -c`. None if it does not parse. */
export const readLine = (text: string, { cwd, home, exitCode }: ShellState): CommandLine => {
  const line: CommandLine = { invocations: [], changesDirectory: false, redirectsToFile: false };
  const script = parseScript(text);
  if (script) visit(script, { line, home, cwd, pipefail: false, depth: 0 }, exitCode);
  return line;
};
