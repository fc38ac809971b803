import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { LuauInstance } from "../../runtime/luau/instance.ts";
import { buildLuau } from "../../scripts/build/luau.ts";
import { runSource } from "./harness.ts";

const directory = mkdtempSync(`${tmpdir()}/jouet-luau-`);
vi.mock("../../runtime/base/assets.ts", () => ({ readAsset: (name) => readFileSync(`${directory}/${name}`) }));

const source = "count = (count or 0) + 1 return { run = function() print('x') return host.echo(count, joue.json) end }";
const chunks = [{ name: "t.luau", source }];

beforeAll(() => buildLuau(directory, chunks));
afterAll(() => rmSync(directory, { recursive: true }));

test("a precompiled chunk skips the compiler and sees each run's own globals", async () => {
  const load = vi.spyOn(LuauInstance.prototype, "load");
  expect(await runSource(source, { constants: { "joue.json": true } })).toEqual([1, true]);
  expect(await runSource(source, { constants: { "joue.json": false } })).toEqual([1, false]);
  expect(load).not.toHaveBeenCalled();
});

test("another source under the same name is compiled", async () => {
  expect(await runSource(source.replace("+ 1", "+ 2"))).toEqual([2, undefined]);
});

test("the same input builds the same image", async () => {
  await buildLuau(`${directory}/again`, chunks);
  expect(readFileSync(`${directory}/again/luau.wasm`).equals(readFileSync(`${directory}/luau.wasm`))).toBe(true);
});

test("a chunk that does not compile fails the build", async () => {
  const broken = [{ name: "bad.luau", source: "\nreturn {" }];
  await expect(buildLuau(`${directory}/broken`, broken)).rejects.toThrow(/^bad\.luau:2: /);
});
