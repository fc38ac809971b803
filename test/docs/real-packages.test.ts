import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript5";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { project } from "./project.ts";

const withOurPackages = async () => {
  const me = await project();
  copyFileSync(join(ROOT, "package-lock.json"), join(me.cwd, "package-lock.json"));
  symlinkSync(join(ROOT, "node_modules"), join(me.cwd, "node_modules"));
  return me;
};

/** Each export's name, and the lines on which the compiler finds it declared. */
const compilersExports = (specifier) => {
  const options = { module: ts.ModuleKind.NodeNext, types: [], noLib: true };
  const { resolvedFileName } = ts.resolveModuleName(specifier, join(ROOT, "a.mts"), options, ts.sys).resolvedModule;
  const program = ts.createProgram([resolvedFileName], options);
  const checker = program.getTypeChecker();
  const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(resolvedFileName)));
  return new Map(
    symbols.map((symbol) => {
      const { declarations } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      const places = declarations.map((node) => {
        const file = node.getSourceFile();
        return `${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
      });
      return [symbol.name, places];
    }),
  );
};

test.each(["hono", "hono/jsx", "execa", "zod", "zod/mini"])(
  "the outline of %s has the compiler's exports, each where the compiler finds it",
  async (specifier) => {
    const { items, source } = await (await withOurPackages()).found(specifier, "--budget", "0");
    const exported = items.filter(({ path }) => path.startsWith(`${specifier}.`));
    const nameOf = ({ path }) => path.slice(specifier.length + 1);
    const expected = compilersExports(specifier);
    const named = (names) => [...new Set(names)].filter((name) => name !== "default").sort();
    expect(named(exported.map(nameOf))).toEqual(named(expected.keys()));
    for (const item of exported.filter(({ kind }) => kind !== "module"))
      expect(expected.get(nameOf(item))).toContain(`${join(source, item.file)}:${item.line}`);
  },
);

test("a method that Hono inherits from a renamed class comes with its doc and its source", async () => {
  const { matches, source, ...about } = await (await withOurPackages()).found("hono", "Hono.route");
  const { version } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  expect(about).toEqual({
    package: "hono",
    version,
    language: "ts",
    lockfile: "package-lock.json",
    symbol: "Hono.route",
  });
  const [{ kind, path, file, doc, excerpt, excerpt_line }] = matches;
  expect([matches.length, kind, path]).toEqual([1, "method", "hono.Hono.route"]);
  expect(doc).toContain("allows grouping other Hono instance");
  expect(readFileSync(join(source, file), "utf8").split("\n")[excerpt_line - 1]).toBe(excerpt);
});

test("symbols are reached through exports maps, namespaces and aliases", async () => {
  const me = await withOurPackages();
  expect(await me.paths("hono/cors", "cors")).toEqual(["hono/cors.cors"]);
  expect(await me.paths("hono", "HTTPException")).toEqual(["hono/http-exception.HTTPException"]);
  expect(await me.paths("hono/utils/url", "getPath")).toEqual(["hono/utils/url.getPath"]);
  expect(await me.paths("zod", "iso.datetime")).toEqual(["zod.iso.datetime"]);
  expect(await me.paths("zod", "ZodString.min")).toEqual(["zod.ZodString.min"]);
  expect(await me.paths("execa", "Options.cwd")).toEqual(["execa.Options.cwd"]);
});

test.each([
  ["zod", 200],
  ["zod", 2048],
  ["hono Context", 150],
  ["hono Context", 700],
  ["execa execa", 300],
])("`%s` stays within a budget of %i tokens and says that there is more", async (words, budget) => {
  const { stdout } = await (await withOurPackages()).docs(...words.split(" "), "--budget", String(budget));
  expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(budget * 4);
  expect(Buffer.byteLength(stdout)).toBeGreaterThan(budget * 2);
  expect(stdout).toMatch(/^(\d+ more: |\.\.\.)/m);
});

const python = (code) =>
  JSON.parse(execFileSync("python3", ["-c", `import json; print(json.dumps(${code}))`], { encoding: "utf8" }));

needs("python3")("packages of Python's own library show what Python says that they export", async () => {
  const me = await project();
  execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: me.cwd });
  const site = join(".venv/lib", python(`"python%d.%d" % __import__("sys").version_info[:2]`), "site-packages");
  for (const name of ["json", "unittest"]) {
    cpSync(python(`__import__("${name}").__path__[0]`), join(me.cwd, site, name), { recursive: true });
    const files = readdirSync(join(me.cwd, site, name)).map((file) => `${name}/${file},,\n`);
    me.add({ [`${name}-3.0.dist-info/RECORD`]: files.join("") }, site);
    const { items } = await me.found(name, "--budget", "0");
    const expected = python(`__import__("${name}").__all__`).map((each) => `${name}.${each}`);
    const definitions = items.filter(({ kind }) => kind !== "module").map(({ path }) => path);
    expect(new Set(definitions)).toEqual(new Set(expected));
  }
  const [decode] = (await me.found("json", "JSONDecoder.decode")).matches;
  expect(decode.doc).toBe(python(`__import__("inspect").getdoc(json.JSONDecoder.decode)`).trim());
  expect(decode.line).toBe(python("json.JSONDecoder.decode.__code__.co_firstlineno"));
  expect(await me.paths("unittest", "MagicMock.assert_called")).toEqual(["unittest.mock.MagicMock.assert_called"]);
});
