import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { upFrom } from "../../../../base/fs/paths.ts";
import type { Env } from "../../../../base/host.ts";
import type { FileContent } from "../../model/contents.ts";
import { isShellScript, isWorkflow } from "../../model/kinds.ts";
import { findOnPath } from "../../model/programs.ts";

/** How to start a checker, or why it cannot be. */
export type CheckerLocation = { program: string; cwd: string } | { missing: string };

export interface Checker {
  name: "cargo clippy" | "ruff" | "shellcheck" | "eslint" | "biome" | "actionlint";
  covers(file: string, content: FileContent): boolean;
  /** For the files in `directory`. */
  locate(directory: string, root: string, env: Env): CheckerLocation;
  args: string[];
  /** It is given no file names. */
  wholeProject?: true;
  env?: Env;
}

const onPath =
  (name: string): Checker["locate"] =>
  (_directory, root, env) => {
    const program = findOnPath(name, env);
    return program ? { program, cwd: root } : { missing: `${name} is not on PATH` };
  };

/** The project's own copy, started beside the closest of its configuration files. */
const inProject =
  (name: string, configs: string[]): Checker["locate"] =>
  (directory, root) => {
    const inside = upFrom(directory).filter(({ length }) => length >= root.length);
    const cwd = inside.find((above) => configs.some((config) => existsSync(join(above, config))));
    if (!cwd) return { missing: `${name} is not configured` };
    const program = upFrom(cwd)
      .map((above) => join(above, "node_modules/.bin", name))
      .find(existsSync);
    return program ? { program, cwd } : { missing: `${name} is not installed in node_modules` };
  };

const isScript = (file: string): boolean => /\.[cm]?[jt]sx?$/i.test(file);

const ESLINT_CONFIGS = [
  ...["js", "mjs", "cjs", "ts", "mts", "cts"].map((extension) => `eslint.config.${extension}`),
  ...["", ".js", ".cjs", ".json", ".yaml", ".yml"].map((extension) => `.eslintrc${extension}`),
];

export const CHECKERS: Checker[] = [
  {
    name: "cargo clippy",
    covers: (file) => file.endsWith(".rs"),
    locate: (directory, root, env) =>
      existsSync(join(root, "Cargo.toml"))
        ? onPath("cargo")(directory, root, env)
        : { missing: "there is no Cargo.toml at the root" },
    // Without the last two flags, tests and the workspace's other members would go unchecked.
    args: ["clippy", "--message-format=json", "--quiet", "--workspace", "--all-targets"],
    wholeProject: true,
  },
  {
    name: "ruff",
    covers: (file) => /\.pyi?$/i.test(file),
    locate: onPath("ruff"),
    args: ["check", "--no-fix", "--no-fix-only", "--output-format=json"],
    env: { RUFF_NO_CACHE: "true" },
  },
  { name: "shellcheck", covers: isShellScript, locate: onPath("shellcheck"), args: ["--format=json1"] },
  { name: "eslint", covers: isScript, locate: inProject("eslint", ESLINT_CONFIGS), args: ["--format=json"] },
  {
    name: "biome",
    covers: isScript,
    locate: inProject("biome", ["biome.json", "biome.jsonc"]),
    args: ["lint", "--reporter=json", "--max-diagnostics=none", "--no-errors-on-unmatched", "--colors=off"],
  },
  { name: "actionlint", covers: isWorkflow, locate: onPath("actionlint"), args: ["-format", "{{json .}}"] },
];

/** `locate` for a file, looking once for each directory. */
export const cachedLocator = (checker: Checker, root: string, env: Env): ((file: string) => CheckerLocation) => {
  const known = new Map<string, CheckerLocation>();
  return (file) => {
    const directory = dirname(join(root, file));
    const located = known.get(directory) ?? checker.locate(directory, root, env);
    known.set(directory, located);
    return located;
  };
};
