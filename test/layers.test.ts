import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch, start, write } from "./support/cli.ts";

const FOLDERS = ["cli", "action", "agents", "service", "engine", "runtime"];

/** Checks a tree of two files, of which the first imports the second. */
const cruise = (from, to, statement = 'import { x } from "PATH";') => {
  const cwd = scratch();
  for (const folder of FOLDERS) mkdirSync(join(cwd, folder));
  write(join(cwd, from), statement.replace("PATH", `./${relative(dirname(from), to)}`));
  write(join(cwd, to), "export const x = 1;");
  const config = join(ROOT, ".dependency-cruiser.js");
  return start(join(ROOT, "node_modules/.bin/depcruise"), ["--config", config, ...FOLDERS], { cwd });
};

test("an import of a lower layer passes", async () => {
  expect(await cruise("engine/runs/a.ts", "runtime/base/b.ts")).toMatchObject({ code: 0 });
});

test.each([
  ["a higher layer", "runtime/base/a.ts", "engine/b.ts", undefined],
  ["another door", "action/a.ts", "service/b.ts", undefined],
  ["a higher layer's type", "runtime/github/pr/a.ts", "runtime/github/wait/b.ts", 'import type { x } from "PATH";'],
  ["a parent folder, lazily", "runtime/workspace/diag/model/a.ts", "runtime/workspace/diag/b.ts", 'import("PATH");'],
])("an import of %s fails the lint", async (_, from, to, statement) => {
  const { code, stdout } = await cruise(from, to, statement);
  expect(stdout).toContain(`${from} → ${to}`);
  expect(code).toBe(1);
});

test("a new folder has to be given its place", async () => {
  const { code, stderr } = await cruise("engine/store/cache/a.ts", "runtime/base/b.ts");
  expect(stderr).toContain("give `cache` its place among the layers of engine/store/");
  expect(code).toBe(1);
});
