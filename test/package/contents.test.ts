import { readdirSync, readFileSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VERSION } from "../../runtime/base/version.ts";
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

/** Those that the source imports or the bundle names, found without the build's own list. */
const bundledPackages = () => {
  const source = ["runtime", "engine", "cli", "action", "service", "agents"].flatMap((folder) =>
    textsIn(folder, ".ts"),
  );
  const imported = found(source, /(?:^import (?!type )[^;]*? from |\bimport\()"((?:@[\w-]+\/)?\w[\w-]*)["/]/gm);
  const named = found(textsIn("dist", ".cjs"), /"[^"\n]*node_modules\/((?:@[^/]+\/)?[^/]+)\/[^"\n]*"\(exports/g);
  expect(imported).toContain("@actions/core");
  expect(named).toContain("cross-spawn");
  // It is installed beside the bundle, with its own licence.
  return [...imported.filter((name) => name !== "better-sqlite3"), ...named, "luau-web"];
};

test("the notices hold the licence of every bundled package", () => {
  const notices = read("dist/THIRD-PARTY-NOTICES.txt").split(/\n-{80}\n\n/);
  const licensed = notices
    .filter((text) => /permission|redistribution|licensed under/i.test(text))
    .map((text) => text.split(/\s/)[0]);
  expect([...bundledPackages(), "Luau"].filter((name) => !licensed.includes(name))).toEqual([]);
});

test("the bill of materials lists what is bundled, what is inside that, and none of the tools", () => {
  const { metadata, components } = JSON.parse(read("dist/sbom.cdx.json"));
  expect(metadata.component.version).toBe(VERSION);
  const names = components.map(({ name }) => name);
  expect(bundledPackages().filter((name) => !names.includes(name))).toEqual([]);
  expect(names.filter((name) => ["vitest", "esbuild", "typescript", "nock"].includes(name))).toEqual([]);

  const component = (name) => components.find((each) => each.name === name);
  const { version, integrity } = JSON.parse(read("package-lock.json")).packages["node_modules/@actions/core"];
  expect(component("@actions/core")).toMatchObject({
    purl: `pkg:npm/%40actions/core@${version}`,
    licenses: [{ expression: "MIT" }],
    hashes: [{ content: Buffer.from(integrity.replace("sha512-", ""), "base64").toString("hex") }],
  });
  expect(component("better-sqlite3").scope).toBe("optional");
  expect(component("luau-web").components).toContainEqual({ type: "library", name: "Luau" });
  expect(component("@modelcontextprotocol/server").components.map(({ purl }) => purl)).toContainEqual(
    expect.stringMatching(/^pkg:npm\/ajv@\d+\.\d+\.\d+$/),
  );
});

test("what a runner downloads for the Action is under 15 MB", () => {
  const files = readdirSync(join(ROOT, "dist"), { recursive: true });
  expect(files.reduce((bytes, name) => bytes + statSync(join(ROOT, "dist", name)).size, 0)).toBeLessThan(15e6);
});
