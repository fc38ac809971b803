import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { VERSION } from "../../runtime/base/version.ts";
import { COPIED_PACKAGES } from "../../scripts/build/dependencies.ts";
import { ROOT } from "../support/cli.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const textsIn = (folder, ending, recursive = false) =>
  readdirSync(join(ROOT, folder), { recursive }).flatMap((name) =>
    name.endsWith(ending) ? read(join(folder, name)) : [],
  );
const found = (texts, pattern) => [
  ...new Set(texts.flatMap((text) => [...text.matchAll(pattern)].map(([, name]) => name))),
];
const packagesOf = (specifiers) => [...new Set(specifiers.map((name) => name.match(/^(@[^/]+\/)?[^/]+/)[0]))].sort();

const MANIFEST = JSON.parse(read("package.json"));
const LOCKED = JSON.parse(read("package-lock.json")).packages;
const DECLARED = Object.keys({ ...MANIFEST.dependencies, ...MANIFEST.optionalDependencies }).sort();
const WASM_PACKAGES = ["luau-web", "@vscode/tree-sitter-wasm"];

const requiredBy = (texts) => {
  const required = found(texts, /require\)?\("([^".][^"]*)"\)/g);
  expect(required).toContain("node:fs");
  return required.filter((name) => !isBuiltin(name));
};

/** The packages that the source in these folders imports, found without the build's own list. */
const importedIn = (...folders) =>
  found(
    folders.flatMap((folder) => textsIn(folder, ".ts", true)),
    /(?:^import (?!type )[^;]*? from |\bimport\()"((?:@[\w-]+\/)?\w[\w.-]*)["/]/gm,
  );

/** The CommonJS packages in a bundle, which esbuild names in its output. */
const namedIn = (folder) =>
  found(textsIn(folder, ".cjs"), /"[^"\n]*node_modules\/((?:@[^/]+\/)?[^/]+)\/[^"\n]*"\(exports/g);

const licensedIn = (folder) =>
  read(`${folder}/THIRD-PARTY-NOTICES.txt`)
    .split(/\n-{80}\n\n/)
    .filter((text) => /permission|redistribution|licensed under/i.test(text))
    .map((text) => text.split(/\s/)[0]);

const componentsOf = (folder) => {
  const { metadata, components } = JSON.parse(read(`${folder}/sbom.cdx.json`));
  expect(metadata.component.version).toBe(VERSION);
  return Object.fromEntries(components.map((component) => [component.name, component]));
};

const missing = (wanted, present) => wanted.filter((name) => !present.includes(name));

test("the version that the programs report is the package's", () => {
  expect(VERSION).toBe(MANIFEST.version);
});

describe("the npm package", () => {
  const required = () => requiredBy(textsIn("dist", ".cjs"));

  test("declares every package that it loads, holds a copy of or names in its types, and no other", () => {
    const inTypes = found(textsIn("dist/types", ".d.ts", true), /(?:from |import\()"(?!node:)([^".][^"]*)"/g);
    expect(packagesOf([...required(), ...COPIED_PACKAGES, ...inTypes])).toEqual(DECLARED);
    expect(missing(importedIn("runtime", "engine", "cli", "service", "agents"), DECLARED)).toEqual([]);
    expect(missing(namedIn("dist"), COPIED_PACKAGES)).toEqual([]);
  });

  test("can `require` each of them, ES modules included", () => {
    expect(required()).toContain("execa");
    for (const name of required()) createRequire(join(ROOT, "dist/library.cjs"))(name);
  });

  test("declares the exact version of each copy, which brings no other package with it", () => {
    // The JavaScript of web-tree-sitter is not copied, but it must match its wasm, which is.
    for (const name of [...COPIED_PACKAGES, "web-tree-sitter"]) {
      const { version, dependencies } = JSON.parse(read(`node_modules/${name}/package.json`));
      expect({ name, version, dependencies }).toEqual({ name, version: MANIFEST.dependencies[name] });
    }
  });

  test("has no dependency with an install script but the optional store", () => {
    const scripted = Object.entries(LOCKED).filter(
      ([path, { dev, hasInstallScript }]) => path && !dev && hasInstallScript,
    );
    expect(scripted).toMatchObject([["node_modules/better-sqlite3", { optional: true }]]);
  });

  test("has the licence of each copy, and a bill of materials that tells copies from what npm installs", () => {
    const copied = [...COPIED_PACKAGES, "web-tree-sitter"];
    expect(missing([...copied, "Luau"], licensedIn("dist"))).toEqual([]);
    const components = componentsOf("dist");
    expect(Object.keys(components).sort()).toEqual(DECLARED);
    const bundled = Object.keys(components).filter((name) => !components[name].description?.startsWith("Not bundled"));
    expect(bundled.sort()).toEqual(copied.sort());
    expect(components["better-sqlite3"].scope).toBe("optional");
    expect(components["luau-web"].components).toContainEqual({ type: "library", name: "Luau" });
  });
});

describe("the Action", () => {
  const bundled = () => {
    const [imported, named] = [importedIn("action", "runtime"), namedIn("dist/action")];
    expect(imported).toContain("@actions/core");
    expect(named).toContain("cross-spawn");
    // The one is native, and only the hooks reach the other.
    return [...missing(imported, ["better-sqlite3", "unbash"]), ...named, ...WASM_PACKAGES];
  };

  /** A file in dist/ and the chunks that it loads. */
  const withChunks = (name) => {
    const text = read(`dist/${name}`);
    return [text, ...found([text], /require\("(\.[^"]*)"\)/g).flatMap(withChunks)];
  };

  test("requires nothing but itself and Node", () => {
    // `pg` wants this one only when asked to.
    expect(requiredBy([read("dist/action.cjs"), ...textsIn("dist/action", ".cjs")])).toEqual(["pg-native"]);
    // The Action starts these from the package's build. A runner's Node has SQLite of its own.
    expect(requiredBy(["worker.cjs", "sqlite-reader.cjs"].flatMap(withChunks))).toEqual(["better-sqlite3"]);
  });

  test("has the licence of every bundled package", () => {
    expect(missing([...bundled(), "Luau"], licensedIn("dist/action"))).toEqual([]);
  });

  test("has a bill of materials that lists what is bundled, what is inside that, and nothing else", () => {
    const components = componentsOf("dist/action");
    expect(missing(bundled(), Object.keys(components))).toEqual([]);
    const others = ["vitest", "esbuild", "typescript", "nock", "probot", "better-sqlite3"];
    expect(others.filter((name) => name in components)).toEqual([]);
    const { version, integrity } = LOCKED["node_modules/@actions/core"];
    expect(components["@actions/core"]).toMatchObject({
      purl: `pkg:npm/%40actions/core@${version}`,
      licenses: [{ expression: "MIT" }],
      hashes: [{ content: Buffer.from(integrity.replace("sha512-", ""), "base64").toString("hex") }],
    });
    expect(components["luau-web"].components).toContainEqual({ type: "library", name: "Luau" });
  });

  test("is under 15 MB, with all else that a runner downloads", () => {
    const files = readdirSync(join(ROOT, "dist"), { recursive: true });
    expect(files.reduce((bytes, name) => bytes + statSync(join(ROOT, "dist", name)).size, 0)).toBeLessThan(15e6);
  });
});
