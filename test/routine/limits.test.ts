import { expect, test } from "vitest";
import { routine } from "../support/cli.ts";
import { author, WRITE } from "./setup.ts";

const BUDGET = /(time|interrupt) limit exceeded/;
const OUTPUT = /output passed the limit of 16 MiB/;

const expectStopped = async (me, name, body, limit, header) => {
  me.save(name, routine(body, header));
  const { code, json } = await me.joue(name, "--json");
  expect({ code, message: json.error?.message }, body).toEqual({ code: 1, message: expect.stringMatching(limit) });
};

test("every way to run for ever ends at a limit, pcall or not", async () => {
  const me = await author();
  me.save("idle", routine(""));
  const endless = [
    "while true do end",
    "string.find(string.rep('a', 40), string.rep('a*', 40) .. 'b')",
    "table.move({}, 1, 2 ^ 31 - 2, 2)",
    "while true do joue.now() joue.glob('*', 'a') joue.duration('1s') joue.time('2027-01-01') pcall(joue.fail, 1, 'no') end",
    "while true do joue.call('idle') end",
    "while true do joue.encode('yaml', joue.decode('json', '[1]')) end",
  ];
  await Promise.all([
    ...endless.map((body, at) => expectStopped(me, `endless-${at}`, `pcall(function() ${body} end)`, BUDGET)),
    expectStopped(me, "chatty", "while true do pcall(print) end", new RegExp(`${BUDGET.source}|${OUTPUT.source}`)),
  ]);
});

test.each([
  [
    "a memory bomb",
    "pcall(function() local t = {} while true do t[#t + 1] = string.rep('x', 1e7) .. #t end end)",
    /^mine.luau:4: memory limit exceeded.*256 MiB/,
  ],
  [
    "deep recursion",
    "local function f() return 1 + f() end f()",
    /mine.luau:4: stack overflow \(the limit on call depth/,
  ],
  ["printing too much", "for _ = 1, 17 do pcall(print, string.rep('x', 2 ^ 20)) end", OUTPUT],
  ["returning too much text", "return string.rep('x', 2 ^ 24)", OUTPUT],
  ["returning too large a table", "return { string.rep('x', 2 ^ 24) }", OUTPUT],
])("%s exits 1 and names the limit", async (_, body, limit) => {
  await expectStopped(await author(), "mine", body, limit);
});

test("a limit in a called routine cannot be caught by its caller", async () => {
  const me = await author();
  me.save("bomb", routine("string.rep('x', 2 ^ 29)"));
  await expectStopped(me, "mine", "pcall(joue.call, 'bomb')", /^bomb.luau:4: memory limit/);
});

test("a limit after a previewed write is still a limit", async () => {
  const body = "github.request('POST', '/x') string.rep('x', 2 ^ 29)";
  await expectStopped(await author(), "mine", body, /^mine.luau:4: memory limit/, WRITE);
});

test("previews count as output", async () => {
  const body = "while true do pcall(github.request, 'POST', '/x', { string.rep('x', 2 ^ 20) }) end";
  await expectStopped(await author(), "mine", body, OUTPUT, WRITE);
});
