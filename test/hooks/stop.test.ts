import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hkConfig } from "../diag/project.ts";
import { agent } from "./agent.ts";

describe("a failed run", () => {
  test("blocks the stop once, and not when a stop hook already has", async () => {
    const me = await agent();
    await me.ran("cargo test --workspace", 101);
    expect(await me.stop({ stop_hook_active: true })).toBeUndefined();
    expect(await me.stop({ session_id: "another" })).toBeUndefined();
    expect(await me.stop({}, { env: { JOUET_HOOKS_VERIFY: "0" } })).toBeUndefined();
    expect(await me.hook("stop")).toEqual({
      decision: "block",
      reason: expect.stringMatching(
        /^The last test run failed \(`cargo test --workspace` exited 101\)\. .* \[jouet: verify\]$/,
      ),
    });
    expect(me.entries().at(-1).decisions).toEqual([{ rule: "verify", action: "block" }]);
    expect(await me.stop()).toBeUndefined();
    await me.ran("cargo test --workspace", 101);
    expect(await me.stop()).toContain("exited 101");
  });

  test.each([
    ["pytest a.py", "pytest", false],
    ["pytest a.py", "pytest -q a.py", false],
    ["hk check", "jouet diag check --changed", false],
    ["pytest a.py", "pytest b.py", true],
    ["pytest", "pytest a.py", true],
    ["npm test", "npm run lint", true],
    ["npm test", "npm test | tail", true],
    ["npm test", "npm test || true", true],
  ])("of `%s`, then a pass of `%s`, still blocks: %s", async (failing, passing, blocks) => {
    const me = await agent();
    await me.ran(failing, 1);
    await me.ran(passing);
    expect((await me.stop())?.includes(`\`${failing}\` exited 1`) ?? false).toBe(blocks);
  });

  test("is cleared by undoing the change that broke it, but not by a pass before it on the same files", async () => {
    const me = await agent();
    await me.ran("npm test");
    me.write({ "a.js": "broken\n" });
    await me.ran("npm test", 1);
    me.git("restore", "a.js");
    expect(await me.stop()).toBeUndefined();
    await me.ran("npm test", 1);
    expect(await me.stop()).toContain("exited 1");
  });

  test("in another work tree is named with it, and five reasons are the most", async () => {
    const me = await agent();
    me.git("worktree", "add", "../linked");
    const cwd = join(me.base, "linked");
    await Promise.all([1, 2, 3, 4, 5, 6].map((n) => me.ran(`pytest ${n}${"x".repeat(200)}`, 1, { cwd })));
    const lines = (await me.stop()).split("\n");
    expect(lines.map((line) => line.startsWith(`In ${cwd}: `))).toEqual(Array(5).fill(true));
    expect(lines[0].match(/`(.*)`/)[1]).toHaveLength(80);
  });
});

describe("after the tests passed", () => {
  const change = (me, name = "a.js") => me.write({ [name]: "2\n" });

  test.each([
    ["changing code blocks", (me) => change(me), true],
    ["changing requirements.txt blocks", (me) => change(me, "requirements.txt"), true],
    ["changing prose does not block", (me) => change(me, "README.md"), false],
    [
      "a formatter's rewrite does not block",
      (me) => me.around("npx prettier --write . | tail", () => change(me)),
      false,
    ],
    [
      "a commit hook's rewrite does not block",
      (me) => me.around("git add -A && git commit -m x", () => change(me)),
      false,
    ],
    ["an edit beside a formatter blocks", (me) => me.around("echo 2 > a.js && cargo fmt", () => change(me)), true],
    ["an edit, then a formatter blocks", (me) => change(me, "b.js") ?? me.around("cargo fmt", () => change(me)), true],
    ["changing code and testing again does not block", (me) => change(me) ?? me.ran("node --test a.js"), false],
  ])("%s", async (_, act, blocks) => {
    const me = await agent();
    await me.ran("npm test");
    await act(me);
    expect((await me.stop())?.startsWith("Files changed after the tests last passed (`npm test`)") ?? false).toBe(
      blocks,
    );
  });
});

test("changes do not block a session that ran no tests, in a project without hk", async () => {
  const me = await agent();
  await me.ran("npm run build && jouet diag check");
  me.write({ "a.js": "2\n" });
  expect(await me.stop()).toBeUndefined();
});

describe("with hk", () => {
  const MERGED = { words: ["--hk", "hk agent stop-hook --quiet"] };
  const withHk = async (script = `echo '{"decision":"block","reason":"hk check failed: fmt"}'`) => {
    const me = await agent({ ...hkConfig({}), "a.js": "1\n" });
    const log = join(me.base, "asked");
    me.program("hk", `{ echo "$@"; cat; } > '${log}'\n${script}`);
    return { ...me, asked: () => existsSync(log) && readFileSync(log, "utf8") };
  };

  test("a change after a check of the changed files asks for another", async () => {
    const me = await withHk();
    await me.ran("hk check");
    me.write({ "a.js": "2\n" });
    expect(await me.stop()).toContain("Files changed after `hk check` passed");
  });

  test("both hooks give one decision", async () => {
    const me = await withHk();
    await me.ran("npm test", 1);
    expect(await me.stop({ stop_hook_active: true }, MERGED)).toBeUndefined();
    expect(me.asked()).toBe(false);
    expect(await me.stop({}, MERGED)).toMatch(
      /^The last .* \[jouet: verify\]\n\nhk check: hk check failed: fmt \[hk\]$/,
    );
    expect(me.asked()).toMatch(/^agent stop-hook --quiet\n\{"session_id"/);
  });

  test("its hook still runs when jouet's are off", async () => {
    const me = await withHk();
    expect(await me.stop({}, { ...MERGED, env: { JOUET_HOOKS: "0" } })).toBe("hk check failed: fmt [hk]");
  });

  test("its hook is not run when its check has passed on these very files", async () => {
    const me = await withHk();
    await me.ran("hk check a.js");
    expect(await me.stop({}, MERGED)).toBeDefined();
    await me.ran("hk check --all");
    expect(await me.stop({}, MERGED)).toBeUndefined();
    me.write({ "a.js": "2\n" });
    expect(await me.stop({}, MERGED)).toBe("hk check failed: fmt [hk]");
  });

  test.each([
    ["prints no JSON", "hk agent stop-hook"],
    ["is missing", "no-such-hk agent stop-hook"],
  ])("a hook that %s adds nothing", async (_, command) => {
    const me = await withHk("echo panic; exit 101");
    await me.ran("npm test", 1);
    expect(await me.stop({}, { words: ["--hk", command] })).toMatch(/\[jouet: verify\]$/);
  });
});
