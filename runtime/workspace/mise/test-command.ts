import { readdirSync } from "node:fs";
import { JouetError, messageOf } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { workTreeOf } from "../../base/host.ts";
import type { Command } from "../../base/process/task.ts";
import { type ProjectFiles, projectFiles } from "./project-files.ts";
import { hasTestTask } from "./test-task.ts";

const BY_LOCKFILE: [lockfile: string, command: Command][] = [
  ["pnpm-lock.yaml", ["pnpm", "test"]],
  ["yarn.lock", ["yarn", "test"]],
  // `bun test` would be Bun's own test runner, not the script.
  ["bun.lock", ["bun", "run", "test"]],
  ["bun.lockb", ["bun", "run", "test"]],
];

/** These match a `test` recipe, and not a variable named `test`. */
const JUST_RECIPE = /^@?test(?:[ \t][^:\n]*)?:(?!=)/m;
const MAKE_TARGET = /^(?:[^\s:=#]+[ \t]+)*test(?:[ \t][^:=\n]*)?:(?!:*=)/m;

const testScript = (files: ProjectFiles): unknown => {
  try {
    return JSON.parse(files.read("package.json") ?? "{}")?.scripts?.test;
  } catch (error) {
    throw new JouetError("failed", `package.json cannot be read: ${messageOf(error)}`);
  }
};

const packageCommand = (files: ProjectFiles): Command | undefined => {
  const script = testScript(files);
  if (typeof script !== "string" || script.trim() === "" || script.includes("no test specified")) return undefined;
  return BY_LOCKFILE.find(([lockfile]) => files.has(lockfile))?.[1] ?? ["npm", "test"];
};

const otherCommand = (files: ProjectFiles): Command | undefined => {
  const firstOf = (...names: string[]): string => names.map(files.read).find((text) => text !== undefined) ?? "";
  if (files.has("Cargo.toml")) return ["cargo", "test"];
  if (JUST_RECIPE.test(firstOf("justfile", "Justfile", ".justfile"))) return ["just", "test"];
  if (MAKE_TARGET.test(firstOf("GNUmakefile", "makefile", "Makefile"))) return ["make", "test"];
  return files.has("go.mod") ? ["go", "test", "./..."] : undefined;
};

export const findTestCommand = async (host: Host): Promise<Command> => {
  const { root } = workTreeOf(host);
  const files = projectFiles(root);
  if (await hasTestTask(host, files)) return ["mise", "run", "test"];
  const command = packageCommand(files) ?? otherCommand(files);
  if (command) return command;
  throw new JouetError("not_found", `no test command found in ${root}`, {
    hint:
      readdirSync(root).length === 0
        ? "the folder is empty; in a workflow, add actions/checkout before this step"
        : "add a `test` task to mise.toml, a `test` script to package.json, or a `test` target to a justfile or Makefile",
  });
};
