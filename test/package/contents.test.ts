import { readdirSync, readFileSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VERSION } from "../../runtime/version.ts";
import { ROOT } from "../support/cli.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const textsIn = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true }).flatMap((name) =>
    name.endsWith(ending) ? read(join(folder, name)) : [],
  );
const found = (texts, pattern) => [
  ...new Set(texts.flatMap((text) => [...text.matchAll(pattern)].map(([, name]) => name))),
];

test("the version that the programs report is the package's", () => {
  expect(VERSION).toBe(JSON.parse(read("package.json")).version);
});

test("the bundle requires nothing but itself, Node and the native SQLite module", () => {
  // After a quote it is only text: Ajv, in the MCP library, can print code for others to run.
  const required = found(textsIn("dist", ".cjs"), /(?<!['`])require\)?\("([^".][^"]*)"\)/g);
  expect(required).toContain("node:fs");
  // `debug` tries the one and does without, and `pg` wants the other only when asked to.
  const unneeded = ["supports-color", "pg-native"];
  expect(required.filter((name) => !isBuiltin(name) && !unneeded.includes(name))).toEqual(["better-sqlite3"]);
});

test("the notices hold the licence of every package that the source imports or the bundle names", () => {
  const source = ["runtime", "cli", "action", "service"].flatMap((folder) => textsIn(folder, ".ts"));
  const imported = found(source, /(?:^import (?!type )[^;]*? from |\bimport\()"((?:@[\w-]+\/)?\w[\w-]*)["/]/gm);
  const named = found(textsIn("dist", ".cjs"), /"[^"\n]*node_modules\/((?:@[^/]+\/)?[^/]+)\/[^"\n]*"\(exports/g);
  expect(imported).toContain("@actions/core");
  expect(named).toContain("cross-spawn");
  const notices = read("dist/THIRD-PARTY-NOTICES.txt").split(/\n-{80}\n\n/);
  const licensed = notices
    .filter((text) => /permission|redistribution|licensed under/i.test(text))
    .map((text) => text.split(/\s/)[0]);
  // It is installed beside the bundle, with its own licence.
  const bundled = imported.filter((name) => name !== "better-sqlite3");
  expect([...bundled, ...named, "Luau", "luau-web"].filter((name) => !licensed.includes(name))).toEqual([]);
});

test("what a runner downloads for the Action is under 15 MB", () => {
  const files = readdirSync(join(ROOT, "dist"), { recursive: true });
  expect(files.reduce((bytes, name) => bytes + statSync(join(ROOT, "dist", name)).size, 0)).toBeLessThan(15e6);
});
