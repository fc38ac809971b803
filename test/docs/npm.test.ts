import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { npmLock, project, withLib } from "./project.ts";

const lib = (version, text = `export declare function v${version[0]}(): void;`) => ({
  "package.json": { name: "lib", version },
  "index.d.ts": text,
});

test("only exports and their public members are shown, unless --private is given", async () => {
  const me = await withLib({
    "index.d.ts": `declare class Inner {\n  open(): void;\n  private secret;\n  protected shy(): void;\n}
declare function helper(): void;\nexport { Inner as Door };`,
    "unused.d.ts": "export declare function stray(): void;",
  });
  expect((await me.found("lib")).items).toMatchObject([{ kind: "class", path: "lib.Door", members: 1 }]);
  for (const symbol of ["Door.secret", "shy", "helper", "stray"]) {
    expect(await me.failure("lib", symbol)).toMatch(/^3 .* has no public/);
    expect(await me.paths("lib", symbol, "--private")).toHaveLength(1);
  }
});

test("modules that re-export each other are read to the end", async () => {
  const me = await withLib({
    "index.d.ts": 'export * from "./a.js";\nexport { lost } from "./a.js";\nexport { far } from "other";',
    "a.d.ts": 'export * from "./index.js";\nexport * as self from "./a.js";\nexport const near: 1;\nexport default 1;',
  });
  expect((await me.found("lib")).items).toMatchObject([
    { path: "lib.far", kind: "reexport", signature: "from other" },
    { path: "lib.near" },
    { path: "lib.self", kind: "module" },
  ]);
  expect(await me.failure("lib", "lost")).toMatch(/^3 /);
});

test("a package without types is read from @types, and without those from its JavaScript", async () => {
  const me = await withLib(
    { "main.js": "/** Adds. */\nfunction add(a, b) {}\nmodule.exports = { add };" },
    { main: "main" },
  );
  expect((await me.found("lib")).items).toMatchObject([{ path: "lib.add", file: "main.js", summary: "Adds." }]);
  me.add({
    "package-lock.json": npmLock({ lib: "1.0.0", "@types/lib": "1.0.7" }),
    "node_modules/@types/lib/package.json": { name: "@types/lib", version: "1.0.7" },
    "node_modules/@types/lib/index.d.ts":
      "declare namespace lib {\n  function add(a: number): number;\n}\nexport = lib;",
  });
  expect(await me.found("lib", "add")).toMatchObject({
    version: "1.0.0",
    notes: ["the types are from @types/lib 1.0.7"],
    matches: [{ path: "lib.add", signature: "function add(a: number): number" }],
  });
});

test("of two locked versions the one that Node would load is shown, and the other on request", async () => {
  const me = await project({ "package-lock.json": npmLock({ lib: "1.0.0", "@a/b/node_modules/lib": "2.0.0" }) });
  me.add(lib("1.0.0"), "node_modules/lib");
  me.add(lib("2.0.0"), "node_modules/@a/b/node_modules/lib");
  expect(await me.found("lib")).toMatchObject({ version: "1.0.0", notes: ["also locked: lib@2.0.0"] });
  expect(await me.paths("lib@2.0.0")).toEqual(["lib.v2"]);
  expect(await me.failure("lib@3.0.0")).toBe("3 jouet: package-lock.json has lib 1.0.0 and 2.0.0, not 3.0.0\n");
});

test("a package is found in pnpm's store, from a folder below the lockfile", async () => {
  const me = await project({ "pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  lib@1.0.0: {}\n", "src/a": "" });
  me.add(lib("1.0.0"), "node_modules/.pnpm/lib@1.0.0_peer@2.0.0/node_modules/lib");
  expect(await me.paths("lib", { cwd: join(me.cwd, "src") })).toEqual(["lib.v1"]);
});

test("a missing install, a stale one and a workspace member are each refused", async () => {
  const me = await project({ "package-lock.json": npmLock({ lib: "2.0.0", mine: { link: true, resolved: "mine" } }) });
  expect(await me.failure("lib")).toMatch(/^4 jouet: lib 2.0.0 is locked, but is not installed/);
  me.add(lib("1.0.0"), "node_modules/lib");
  expect(await me.failure("lib")).toMatch(/^4 jouet: lib 2.0.0 is locked, but 1.0.0 is installed/);
  expect(await me.failure("mine")).toMatch(/^4 jouet: mine is this project's own code/);
});

test("no entry, import or link leads out of the package", async () => {
  const me = await withLib(
    { "index.d.ts": 'export * from "../../outside.js";\nexport * from "./link.js";\nexport const inside: 1;' },
    { exports: { ".": "./index.d.ts", "./out": "./../../outside.d.ts", "./*": "./*" } },
  );
  me.add({ "outside.d.ts": "export const outside: 1;" });
  symlinkSync(join(me.cwd, "outside.d.ts"), join(me.cwd, "node_modules/lib/link.d.ts"));
  expect(await me.paths("lib")).toEqual(["lib.inside"]);
  expect(await me.failure("lib", "outside", "--private")).toMatch(/^3 /);
  for (const name of ["lib/out", "lib/link", "lib/../../outside"]) expect(await me.failure(name)).toMatch(/^3 /);
});

test("a locked name or a link does not make another folder a package", async () => {
  const me = await project({ "package-lock.json": npmLock({ lib: "1.0.0", "..": "1.0.0" }), "node_modules/a": "" });
  me.add({ "package.json": { name: "diary", version: "1.0.0" }, "index.d.ts": "export const a: 1;" }, "~/diary");
  symlinkSync(join(me.home, "diary"), join(me.cwd, "node_modules/lib"));
  expect(await me.failure("lib")).toMatch(/^4 .* is not installed/);
  expect(await me.failure("..")).toMatch(/^2 .* no package's name/);
});
