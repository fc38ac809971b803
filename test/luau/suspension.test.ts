import { expect, test } from "vitest";
import { run } from "./harness.ts";

test.each([
  ["a sort comparator", "local t = { 3, 1, 2 } table.sort(t, function(a, b) return host.echo(a < b) end) return t[3]"],
  ["a metamethod", "return setmetatable({}, { __index = function(_, k) return host.echo(k) end })[3]"],
  ["a gsub callback", "return tonumber((string.gsub('x', 'x', function() return host.echo(3) end)))"],
  ["an iterator", "for n in function() return host.echo(3) end do return n end"],
  ["an error handler", "return select(2, xpcall(error, function() return host.echo(3) end))"],
  [
    "a coroutine",
    "local f = coroutine.wrap(function() coroutine.yield(host.echo(1)) return host.echo(2) end) return f() + f()",
  ],
  ["a pcall that then fails", "return select(2, pcall(function() error({ host.echo(3) }) end))[1]"],
  [
    "150 nested C calls",
    "local function f(n) if n == 0 then return host.echo('3') end return (string.gsub('x', 'x', function() return f(n - 1) end)) end return tonumber(f(150))",
  ],
])("a run can wait inside %s", async (_where, body) => {
  expect(await run(body)).toEqual([3]);
});

test("pausing a busy run for the event loop does not change its result", async () => {
  const body = `
    local sum = 0
    for round = 1, 300 do
      local t = {}
      for i = 1, 500 do t[i] = (i * 7919) % 500 end
      pcall(table.sort, t, function(a, b) return a > b end)
      sum += t[1] + coroutine.wrap(function() return select(2, string.gsub(table.concat(t, ","), "%d+", tostring)) end)()
    end
    return sum`;
  expect(await run(body)).toEqual([300 * (499 + 500)]);
});

test("many runs wait at once, each with its own state", async () => {
  const { signal } = new AbortController();
  const waiting = [];
  const call = (_name, args) =>
    new Promise((resolve) => {
      if (waiting.push(() => resolve(args)) === 100) for (const release of waiting.reverse()) release();
    });
  const ids = Array.from({ length: 100 }, (_, id) => id);
  const runs = ids.map((id) => run("mine = ... return host.echo(mine) + mine", { args: [id], call, signal }));
  expect(await Promise.all(runs)).toEqual(ids.map((id) => [id * 2]));
});

test("a host function can start another run", async () => {
  const call = (_name, args) => run("return host.echo(...) * 2", { args });
  expect(await run("return joue.call(21)", { call })).toEqual([42]);
});
