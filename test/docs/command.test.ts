import { expect, test } from "vitest";
import { routine } from "../support/cli.ts";
import { npmLock, project, withLib } from "./project.ts";

const GREET = `/** Says hello. Loudly, at times. */
export declare function greet(name: string): string;
export declare function greet(names: string[]): string;
export interface Options {
  loud: boolean;
}
`;

test("an outline and a definition, as text", async () => {
  const me = await withLib({ "index.d.ts": GREET });
  const source = `source: ${me.cwd}/node_modules/lib`;
  expect((await me.docs("lib")).stdout).toBe(`lib 1.0.0 (ts, package-lock.json): lib
${source}

function greet(name: string): string
  Says hello.
interface Options  (1 member)
`);
  expect((await me.docs("lib", "lib.greet()")).stdout).toBe(`lib 1.0.0 (ts, package-lock.json)
${source}

function lib.greet (index.d.ts:2-3)

Says hello. Loudly, at times.

export declare function greet(name: string): string;
export declare function greet(names: string[]): string;
`);
});

test("a routine gets the same answer, from sources saved with CRLF and a byte-order mark", async () => {
  const me = await withLib({ "index.d.ts": GREET });
  const { matches } = await me.found("lib", "Options");
  me.add({ "node_modules/lib/index.d.ts": `\ufeff${GREET.replaceAll("\n", "\r\n")}` });
  const body = 'return { matches = jouet.docs.lookup({ pkg = "lib", symbol = "Options", budget = 500 }).json.matches }';
  me.save("look", routine(body, { capabilities: "fs.read" }));
  expect((await me.joue("look", "--json")).json.matches).toEqual(matches);
});

test("a match from the root hides those deeper down; otherwise the shortest paths come first", async () => {
  const classes = Array.from({ length: 25 }, (_, n) => `export class C${n} { run(): void; stop(): void }`);
  const me = await withLib({
    "index.d.ts": [
      "export namespace deep { class D { run(): void } }",
      "export function stop(): void;",
      ...classes,
    ].join("\n"),
  });
  expect(await me.paths("lib", "stop")).toEqual(["lib.stop"]);
  const { matches, more_matches, unlisted_matches } = await me.found("lib", "run");
  expect(matches.map(({ path }) => path)).toEqual(["lib.C0.run", "lib.C1.run", "lib.C2.run"]);
  expect([more_matches.length, more_matches[0], unlisted_matches]).toEqual([20, "lib.C3.run", 3]);
  const { items, more_items } = await me.found("lib", "--budget", "100");
  expect([more_items > 0, items.length + more_items]).toEqual([true, 27]);
});

test("a slip in a name gets a suggestion, and bad arguments a reason", async () => {
  const me = await withLib({ "index.d.ts": GREET });
  expect(await me.failure("lbi")).toBe("3 jouet: no package `lbi` in package-lock.json\nhint: did you mean `lib`?\n");
  expect(await me.failure("lib", "Options.luod")).toMatch(/^3 .*\nhint: did you mean `loud`/);
  expect(await me.failure("lib", "--lang", "go")).toMatch(/^3 jouet: no lockfile .*\nhint: it reads go.mod/);
  for (const words of [["lib", "--lang", "cobol"], ["lib@"], ["lib", "::"]])
    expect(await me.failure(...words)).toMatch(/^2 /);
});

test("a name in two ecosystems needs --lang, and a broken lockfile stops only what is not found elsewhere", async () => {
  const me = await withLib({ "index.d.ts": GREET });
  me.add({ "Cargo.lock": '[[package]]\nname = "lib"\nversion = "1.0.0"\n' });
  expect(await me.failure("lib")).toMatch(/^2 .*\nhint: add --lang rust or --lang ts/);
  expect(await me.paths("lib", "--lang", "ts")).toHaveLength(2);
  me.add({ "Cargo.lock": "<<<<<<< HEAD" });
  expect(await me.paths("lib")).toHaveLength(2);
  expect(await me.failure("serde")).toMatch(/^2 jouet: Cargo.lock:1/);
});

test("a lockfile above the work tree is not this project's", async () => {
  const me = await project({ "~/package-lock.json": npmLock({ lib: "1.0.0" }) });
  expect(await me.failure("lib")).toMatch(/^3 jouet: no lockfile/);
});

test("a doc cannot drive the terminal, one long line keeps to the budget, and a huge file is named", async () => {
  const me = await withLib({
    "index.js": `export * from "./huge.js";\n/** \x1b[2JHi */\nexport function long() { return "${"é".repeat(9000)}"; }`,
    "huge.js": " ".repeat(5 * 1024 * 1024),
  });
  const { stdout } = await me.docs("lib", "long", "--budget", "200");
  expect(stdout).toContain("\nHi\n");
  expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(800);
  expect((await me.found("lib")).notes).toEqual(["huge.js is larger than 4 MiB, and was not read"]);
});
