import { expect, test } from "vitest";
import { routine, user } from "../support/cli.ts";

const WRITER = { capabilities: "github.read, github.write" };

const joue = async (source, ...words) => {
  const me = await user();
  me.save("mine", source);
  return me.joue(...words);
};

test("under a fixture a sleep moves the clock and takes no time", async () => {
  const source = `--- about: Sleeps
return {
	run = function()
		local before = os.time()
		joue.sleep("3d")
		joue.sleep(1.5)
		print(joue.now() - before)
	end,
	examples = { { fixture = { now = 1000 }, output = "259201" } },
}`;
  expect(await joue(source, "test", "mine")).toMatchObject({ code: 0 });
});

test("the CLI sleeps in place", async () => {
  const body = 'local before = os.time()\njoue.sleep("1s")\nprint(os.time() > before)';
  expect(await joue(routine(body), "mine")).toMatchObject({ code: 0, stdout: "true\n" });
});

test("a preview that has held back a write does not sleep, and shows the writes after it too", async () => {
  const post = (path) => `github.request("POST", "/repos/acme/widgets/${path}", {})`;
  const body = `local before = os.time()\n${post("a")}\njoue.sleep("2d")\n${post("b")}\nprint(os.time() - before >= 172800)`;
  const { code, stdout, stderr } = await joue(routine(body, WRITER), "mine");
  expect([code, stdout, stderr]).toEqual([
    4,
    expect.stringMatching(/^true\n.*\/a.*\/b/s),
    expect.stringContaining("2d"),
  ]);
});

test.each([
  ['"soon"', "`soon` is not a duration"],
  ["-1", "from 0 seconds to 366 days"],
  ['"400d"', "from 0 seconds to 366 days"],
  ["0/0", "from 0 seconds to 366 days"],
  ["{}", "duration"],
])("joue.sleep(%s) is refused", async (given, message) => {
  const { code, stderr } = await joue(routine(`joue.sleep(${given})`), "mine");
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
});

test("a loop around a sleep ends under a fixture, and a file cannot sleep as it loads", async () => {
  const loop =
    "--- about: Loops\nreturn { run = function() while true do pcall(joue.sleep, 60) end end, examples = { {} } }";
  expect((await joue(loop, "test", "mine")).stdout).toContain("may sleep 10000 times at most");
  const early = "--- about: Early\njoue.sleep(60)\nreturn { run = function() end }";
  expect((await joue(early, "test", "mine")).stdout).toContain("call it inside `run`");
});
