import { hasOption, optionsAmong, optionText, readArguments } from "../../shell/options.ts";
import { type CheckScope, scopeOfSelection } from "../check.ts";
import type { RunKind } from "../entry.ts";

/** Each list of options is their names with spaces between them. */
interface Tool {
  /** Matches the program and its subcommand, with a space after each. */
  command: RegExp;
  kind: RunKind;
  /** The options that narrow a run, with a value and without. Any positional does too. */
  selectors?: string;
  switches?: string;
  /** Other options that take a value, which would pass for a positional. */
  valued?: string;
  /** With one of these it checks nothing. */
  idle?: string;
  /** The positional that means everything. */
  whole?: string;
  /** `named`: only when `whole` is given. */
  full?: "never" | "named";
}

const GO = { whole: "./...", full: "named", valued: "-count -timeout -tags -p -o -parallel -coverprofile" } as const;
const JVM = { selectors: "--tests --filter -pl --projects -Dtest -x", valued: "-c --configuration -v --verbosity" };

const TOOLS: Tool[] = [
  { command: /^go test /, kind: "test", ...GO, selectors: "-run -skip -bench", switches: "-short", idle: "-list -c" },
  { command: /^go vet /, kind: "lint", ...GO },
  { command: /^go build /, kind: "build", ...GO },
  {
    command: /^pytest /,
    kind: "test",
    selectors: "-k -m --deselect --ignore --ignore-glob",
    switches: "--lf --last-failed --sw --stepwise --testmon",
    valued: "-n -p -c -W -r --tb --maxfail --durations --timeout --junitxml",
    idle: "--co --fixtures --markers",
  },
  { command: /^unittest (discover )?/, kind: "test", selectors: "-k -p -s" },
  {
    command: /^(vitest (?!(watch|dev|list|bench|init) )(run )?|jest )/,
    kind: "test",
    selectors: `-t --testNamePattern --testPathPattern --testPathPatterns --shard --project --selectProjects --grep --dir
      --exclude --changedSince`,
    switches: "--changed -o --onlyChanged -f --onlyFailures --lastCommit",
    valued: "-c --config --reporter --maxWorkers --pool --testTimeout",
    idle: "--watchAll --listTests --showConfig --init",
  },
  {
    command: /^node --test /,
    kind: "test",
    selectors: "--test-name-pattern --test-skip-pattern --test-shard",
    switches: "--test-only",
    valued: "--import --require -r --loader --test-reporter --test-concurrency --test-timeout",
  },
  {
    command: /^rspec /,
    kind: "test",
    selectors: "-e --example -t --tag -P --pattern",
    switches: "--only-failures --next-failure",
    valued: "-f --format --seed",
  },
  { command: /^tsc /, kind: "build", selectors: "-p --project", valued: "--pretty", idle: "--init --showConfig -v -w" },
  { command: /^(dotnet|swift|gradlew?|mvnw?) test /, kind: "test", ...JVM },
  { command: /^(dotnet|swift|gradlew?|mvnw?) (build|compile) /, kind: "build", ...JVM },
  { command: /^ruff check /, kind: "lint", whole: ".", selectors: "--select --exclude", valued: "--output-format" },
  { command: /^actionlint /, kind: "lint", valued: "-format", idle: "-version" },
  { command: /^(eslint|mypy|shellcheck) /, kind: "lint", full: "never", valued: "-f --format --max-warnings" },
  { command: /^bats /, kind: "test", full: "never" },
];

/** Node takes `--test` anywhere among its options. */
const normalized = (words: string[]): string[] =>
  words[0] === "node" && words.includes("--test") && words[1]?.startsWith("-")
    ? ["node", "--test", ...words.slice(1).filter((word) => word !== "--test")]
    : words;

const checkOf = (tool: Tool, name: string, args: string[]): CheckScope | undefined => {
  const { kind, selectors = "", switches = "", valued = "", idle = "", whole, full } = tool;
  const read = readArguments(args, `${selectors} ${valued}`);
  if (hasOption(read, idle)) return undefined;
  const named = [...read.positionals, ...read.rest].sort();
  const isWhole = full !== "never" && (named.length === 0 ? full !== "named" : named.every((word) => word === whole));
  const places = isWhole ? [] : named.length > 0 ? named : ["."];
  return scopeOfSelection(kind, name, [...places, ...optionsAmong(read, `${selectors} ${switches}`).map(optionText)]);
};

export const classifyTool = (given: string[]): CheckScope | undefined => {
  const words = normalized(given);
  const start = `${words.slice(0, 2).join(" ")} `;
  for (const tool of TOOLS) {
    const [matched] = start.match(tool.command) ?? [];
    if (matched) return checkOf(tool, words[0] ?? "", words.slice(matched.split(" ").length - 1));
  }
  return undefined;
};
