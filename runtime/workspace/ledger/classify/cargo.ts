import { dirname, resolve } from "node:path";
import { type Arguments, hasOption, optionsAmong, optionText, readArguments } from "../../shell/options.ts";
import { type CheckScope, scopeOfSelection } from "../check.ts";
import type { RunKind } from "../entry.ts";

const PACKAGES = "-p --package";
const FILTERS = "--test --bin --example --bench --exclude -E --filterset --skip --partition";
const FILTER_SWITCHES = "--lib --bins --doc --examples --benches --exact --ignored";
const VALUED = `${PACKAGES} ${FILTERS} -F --features -j --jobs --profile --target --target-dir --color --message-format
  --manifest-path --test-threads --format`;

const kindOf = (read: Arguments): RunKind | undefined => {
  const [command = "", second] = read.positionals;
  if (/^(test|t)$/.test(command) || (command === "nextest" && /^(run|r)$/.test(second ?? "run"))) {
    return hasOption(read, "--no-run") ? "build" : "test";
  }
  if (command === "clippy") return "lint";
  if (command === "fmt") return hasOption(read, "--check") || read.rest.includes("--check") ? "lint" : undefined;
  return /^(build|b|check|c)$/.test(command) ? "build" : undefined;
};

const filtersIn = (read: Arguments, ownWords: number): string[] => [
  ...read.positionals.slice(ownWords),
  ...optionsAmong(read, `${FILTERS} ${FILTER_SWITCHES}`).map(optionText),
];

export const classifyCargo = async (args: string[], cwd: string): Promise<CheckScope | undefined> => {
  const read = readArguments(args[0]?.startsWith("+") ? args.slice(1) : args, VALUED);
  const kind = kindOf(read);
  if (!kind) return undefined;
  const [command = ""] = read.positionals;
  const manifest = optionsAmong(read, "--manifest-path").at(-1)?.value;
  const directory = manifest && dirname(manifest);
  const packages = optionsAmong(read, PACKAGES).map(({ value = "" }) => value);
  const isWhole =
    hasOption(read, "--workspace --all") ||
    (await import("./cargo-workspace.ts")).coversWorkspace(resolve(cwd, directory ?? "."), packages);
  const selection = [
    ...(isWhole ? [] : [`packages=${packages.sort().join(",")}`]),
    ...filtersIn(read, command === "nextest" ? 2 : 1),
    ...(kind === "test" ? filtersIn(readArguments(read.rest, VALUED), 0) : []),
  ];
  return { ...scopeOfSelection(kind, kind === "lint" ? `cargo ${command}` : "cargo", selection), directory };
};
