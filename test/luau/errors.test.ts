import { describe, expect, test } from "vitest";
import { JouetError } from "../../runtime/base/errors.ts";
import { LuauArgumentError } from "../../runtime/luau/argument-error.ts";
import { LuauError } from "../../runtime/luau/errors.ts";
import { errorOf, run, runSource } from "./harness.ts";

const throwing = (error) => () => {
  throw error;
};

describe("an uncaught error starts with the file and line", () => {
  test.each([
    ["error('boom')", "t.luau:2: boom"],
    ["error('boom', 0)", "t.luau:2: boom"],
    ["error('boom', 2)", "t.luau:2: boom"],
    ["error('one\\ntwo')", "t.luau:2: one"],
    ["error({})", "t.luau:2: a table was raised as an error"],
    ["error({ message = 'mine' })", "t.luau:2: mine"],
    ["error(setmetatable({}, { __tostring = function() return 'shown' end }))", "t.luau:2: shown"],
    ["error()", "t.luau:2: an error was raised without a message"],
    ["host.echo()\nlocal t\nreturn t.x", "t.luau:4: attempt to index nil with 'x'"],
    ["joue.array(1)", "t.luau:2: invalid argument #1 to 'array' (table expected, got number)"],
    ["table.clone(nil)", "t.luau:2: invalid argument #1 to 'clone' (table expected, got nil)"],
    [
      "print(setmetatable({}, { __tostring = function() return {} end }))",
      "t.luau:2: '__tostring' must return a string",
    ],
  ])("%s", async (body, message) => {
    const error = await errorOf(run(body));
    expect(error).toBeInstanceOf(LuauError);
    expect(error).toMatchObject({ code: "failed", phase: "run", message });
  });

  test.each([
    ["", "t.luau:1: the file must return a table, but it returns nil"],
    ["return 1", "t.luau:1: the file must return a table, but it returns a number"],
    ["return {}", "t.luau:1: the returned table's `run` must be a function, but it is nil"],
  ])("a file of %j", async (source, message) => {
    expect((await errorOf(runSource(source))).message).toBe(message);
  });
});

describe("a file that does not compile", () => {
  const locals = Array.from({ length: 201 }, (_, n) => `local v${n} = f()`).join("\n");
  test.each([
    ["a syntax error", "\nreturn {", /^t\.luau:2: Expected/],
    ["several", "local = 1\nlocal = 2\nif", /^t\.luau:1: Expected/],
    ["a great many", "local = 1\n".repeat(500), /^t\.luau:\d+: /],
    ["too many locals", locals, /^t\.luau:201: Out of local registers/],
    ["too much nesting", `return ${"(".repeat(5000)}1${")".repeat(5000)}`, /^t\.luau:1: Exceeded allowed recursion/],
    ["a NUL", "\n\nreturn {}\0", /^t\.luau:3: the source holds a NUL byte/],
  ])("%s", async (_name, source, message) => {
    expect(await errorOf(runSource(source))).toMatchObject({
      phase: "compile",
      message: expect.stringMatching(message),
    });
  });
});

describe.each([
  ["throws", throwing],
  ["rejects with", (error) => () => Promise.reject(error)],
])("a host function that %s", (_how, raise) => {
  const missing = new JouetError("not_found", "no such PR", { hint: "check the number" });

  test.each(["host.echo", "joue.call"])("a JouetError gives %s a frozen error value", async (name) => {
    const body = `local ok, e = pcall(${name}) return ok, e, tostring(e), "<" .. e .. ">", table.isfrozen(e)`;
    expect(await run(body, { call: raise(missing) })).toEqual([
      false,
      { code: "not_found", exit_code: 3, message: "no such PR", hint: "check the number" },
      "no such PR",
      "<no such PR>",
      true,
    ]);
  });

  test.each(["host.echo()", "error(select(2, pcall(host.echo)))", "coroutine.wrap(function() joue.call() end)()"])(
    "a JouetError ends %s with that same error",
    async (body) => {
      expect(await errorOf(run(body, { call: raise(missing) }))).toBe(missing);
    },
  );

  test("a JouetError keeps its code when it is rethrown much later", async () => {
    const body = "local _, first = pcall(joue.call) for _ = 1, 300 do pcall(joue.call) end error(first)";
    expect(await errorOf(run(body, { call: raise(missing) }))).toMatchObject({ code: "not_found", hint: missing.hint });
  });

  test("a LuauArgumentError points at the call", async () => {
    const call = raise(new LuauArgumentError("bad option"));
    expect(await run("\nreturn pcall(host.echo)", { call })).toEqual([false, "t.luau:3: bad option"]);
  });

  test.each([new JouetError("usage", "stop", { fatal: true }), new RangeError("a bug")])(
    "%s cannot be caught",
    async (error) => {
      expect(await errorOf(run("pcall(joue.now)", { call: raise(error) }))).toBe(error);
      expect(await errorOf(run("pcall(host.echo)", { call: raise(error) }))).toBe(error);
    },
  );
});
