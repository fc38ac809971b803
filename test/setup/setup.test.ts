import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ClaudeSettings } from "../../agents/setup/settings.ts";
import { userInCheckout } from "../git/user.ts";
import { ROOT, start, write } from "../support/cli.ts";

const MINE = { matcher: "Bash", hooks: [{ type: "command", command: "./mine.sh" }] };
const hkStop = (more = {}) => ({ hooks: [{ type: "command", command: "hk agent stop-hook", ...more }] });

const claudeUser = async (content = undefined) => {
  const place = await userInCheckout();
  const path = join(place.me.home, ".claude/settings.json");
  if (content !== undefined) write(path, content);
  const settings = () => JSON.parse(readFileSync(path, "utf8").trim());
  return {
    ...place,
    path,
    settings,
    bytes: () => readFileSync(path, "latin1"),
    setup: (...words) => place.jouet("setup", "claude", "--json", ...words),
    /** Runs an installed handler as Claude Code does. */
    fire: (event, input = "{}") =>
      start("/bin/sh", ["-c", settings().hooks[event][0].hooks[0].command], { cwd: place.root, env: place.env, input }),
  };
};

test("setup installs each hook once, and uninstall leaves no trace of a file that was not there", async () => {
  const me = await claudeUser();
  expect((await me.setup()).json).toMatchObject({
    harness: "claude",
    scope: "global",
    files: [{ path: me.path, action: "create" }, { action: "create" }, { action: "create" }],
  });
  const rows = Object.entries(me.settings().hooks).flatMap(([event, groups]) =>
    groups.map(({ matcher, hooks: [{ command, timeout }] }) => [
      event,
      matcher,
      command.match(/claude (\S+)/)[1],
      timeout,
    ]),
  );
  expect(rows).toEqual([
    ["SessionStart", undefined, "session-start", 70],
    ["PreToolUse", "Bash|Read|Grep|Edit|Write|MultiEdit|NotebookEdit", "pre-tool-use", 10],
    ["PostToolUse", "Bash|Read", "post-tool-use", 10],
    ["PostToolUse", "Edit|Write|MultiEdit", "post-edit", 10],
    ["PostToolUseFailure", "Bash", "post-tool-use-failure", 10],
    ["Stop", undefined, "stop", 10],
    ["SessionEnd", undefined, "session-end", 10],
  ]);
  expect(me.bytes()).toBe(`${JSON.stringify(me.settings(), null, 2)}\n`);
  expect((await me.setup()).json.files[0].action).toBe("unchanged");
  expect((await me.setup("--uninstall")).json.files[0].action).toBe("remove");
  expect(existsSync(dirname(me.path))).toBe(false);
  expect((await me.setup("--uninstall")).json.files[0].action).toBe("unchanged");
});

describe("setup and then uninstall leaves byte for byte", () => {
  test.each([
    ["an empty file", ""],
    ["an empty object", "{ }"],
    [
      "tabs, CRLF and a byte-order mark",
      '\xef\xbb\xbf{\r\n\t"z": 1.50,\r\n\t"1": "\\u00e9",\r\n\t"hooks": {\r\n\t}\r\n}',
    ],
    ["one line that is not UTF-8", '{"a":"caf\xe9","hooks":{"Stop":[],"Other":[ ]}}\n'],
    ["a key that is there twice", '{ "hooks": { "Stop": [] },\n    "hooks": { "Stop": [{ "hooks": [] }, null] } }'],
    ["hk's hook", JSON.stringify({ hooks: { Stop: [hkStop({ timeout: 5 }), MINE] } }, null, 4)],
  ])("%s", async (_, text) => {
    const me = await claudeUser(Buffer.from(text, "latin1"));
    await me.setup();
    expect(me.settings().hooks.Stop.filter((group) => JSON.stringify(group).includes("jouet hook"))).toHaveLength(1);
    if (text.includes("\r")) expect(me.bytes()).not.toMatch(/[^\r]\n|\n /);
    await me.setup("--uninstall");
    expect(me.bytes()).toBe(text);
  });

  test("any settings, however they are spaced", () => {
    const groups = fc.array(fc.constantFrom(MINE, hkStop(), hkStop({ timeout: 120 }), { hooks: [] }), { maxLength: 2 });
    const hooks = fc.dictionary(fc.constantFrom("Stop", "PostToolUse", "SessionStart", "Other"), groups);
    const settings = fc.record({ model: fc.constant("x"), hooks, env: fc.constant({}) }, { requiredKeys: [] });
    const spaces = fc.array(fc.constantFrom("", " ", "\n", "\n  ", "\r\n\t", "\n\n"), { minLength: 1 });
    const property = fc.property(settings, spaces, (value, gaps) => {
      let at = 0;
      const gap = () => gaps[at++ % gaps.length];
      const text = JSON.stringify(value).replace(/[{}[\],:]/g, (mark) => gap() + mark + gap());
      const installing = new ClaudeSettings(text, "settings.json");
      installing.install();
      expect(installing.bytes.match(/jouet hook/g)).toHaveLength(7);
      const later = new ClaudeSettings(installing.bytes, "settings.json", installing.empties);
      later.install();
      expect(later.bytes).toBe(installing.bytes);
      later.uninstall();
      expect(later.bytes).toBe(text);
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });

  test.each([true, false])("a link, and the file behind it (there: %s)", async (exists) => {
    const me = await claudeUser();
    const target = join(me.me.home, "dotfiles.json");
    if (exists) chmodSync(write(target, "{}\n"), 0o600);
    mkdirSync(dirname(me.path));
    symlinkSync("../dotfiles.json", me.path);
    await me.setup();
    expect(readFileSync(target, "utf8")).toContain("jouet hook");
    await me.setup("--uninstall");
    expect([lstatSync(me.path).isSymbolicLink(), existsSync(target)]).toEqual([true, exists]);
    if (exists) expect([me.bytes(), statSync(target).mode & 0o777]).toEqual(["{}\n", 0o600]);
  });
});

test("what the user added since setup outlives uninstall", async () => {
  const me = await claudeUser();
  await me.setup();
  const { hooks } = me.settings();
  hooks.PreToolUse.push(MINE);
  hooks.Stop[0].hooks.push(...MINE.hooks);
  write(me.path, { hooks, model: "x" });
  await me.setup("--uninstall");
  expect(me.settings()).toEqual({ hooks: { PreToolUse: [MINE], Stop: [{ hooks: MINE.hooks }] }, model: "x" });
});

test("on another machine, uninstall leaves an empty object", async () => {
  const me = await claudeUser();
  await me.setup();
  rmSync(join(me.me.home, ".local"), { recursive: true });
  await me.setup("--uninstall");
  expect(me.bytes()).toBe("{}\n");
});

test("an older jouet's handlers are brought up to date where they are", async () => {
  const old = (name, matcher) => ({ matcher, hooks: [{ type: "command", command: `jouet hook claude ${name}` }] });
  const me = await claudeUser({
    hooks: { Stop: [old("stop"), MINE, old("stop")], PreToolUse: [old("pre-tool-use", "X")] },
  });
  await me.setup();
  const { Stop, PreToolUse } = me.settings().hooks;
  expect(Stop).toMatchObject([{ hooks: [{ command: expect.stringMatching(/^sh -c /), timeout: 10 }] }, MINE]);
  expect(PreToolUse).toMatchObject([{ matcher: expect.stringContaining("Bash|") }]);
});

test.each(['{"a": 1,}', "// mine\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])(
  "%j is refused and left alone",
  async (text) => {
    const me = await claudeUser(text);
    for (const words of [[], ["--uninstall"]]) {
      const { code, json } = await me.setup(...words);
      expect([code, json.error.message, me.bytes()]).toEqual([4, expect.stringContaining(me.path), text]);
    }
  },
);

test("a dry run shows the change and makes none", async () => {
  const me = await claudeUser('{\n  "model": "x"\n}\n');
  const { stdout } = await me.jouet("setup", "claude", "--dry-run");
  expect(stdout).toMatch(/^would update .*\n\+ {2}"hooks": \{\n/s);
  expect([me.settings(), existsSync(join(me.me.home, ".local"))]).toEqual([{ model: "x" }, false]);
});

test("each scope has its file, also from a linked worktree's subdirectory", async () => {
  const me = await claudeUser();
  me.commit("start", { "web/x": "" });
  me.git("worktree", "add", "../linked");
  const here = { cwd: join(me.base, "linked/web"), env: { CLAUDE_CONFIG_DIR: join(me.base, "claude") } };
  const files = async (...words) =>
    (await me.setup(...words, here)).json.files.flatMap(({ path }) => (/settings[.\w]+$/.test(path) ? path : []));
  const [local, shared] = [join(me.root, ".claude/settings.local.json"), join(me.base, "linked/.claude/settings.json")];
  expect([await files(), await files("--project"), await files("--shared")]).toEqual([
    [join(me.base, "claude/settings.json")],
    [local],
    [shared],
  ]);
  expect(await files("--project", "--uninstall")).toEqual([local, shared]);
  expect([local, shared].filter(existsSync)).toEqual([]);
  expect((await me.setup("--global", "--shared")).code).toBe(2);
});

describe("the installed command", () => {
  test("starts jouet once", async () => {
    const me = await claudeUser();
    me.program("jouet", `echo started >&2; exec '${process.execPath}' '${join(ROOT, "dist/jouet.cjs")}' "$@"`);
    expect((await me.setup()).json.notes).toEqual([]);
    const { json, stderr } = await me.fire("SessionStart");
    expect([json.hookSpecificOutput.hookEventName, stderr]).toEqual(["SessionStart", "started\n"]);
  });

  test("lets the tool call go on when jouet is missing or broken", async () => {
    const me = await claudeUser();
    me.onlyPrograms("sh");
    expect((await me.setup()).json.notes).toEqual([expect.stringContaining("not on PATH")]);
    expect(await me.fire("PreToolUse")).toMatchObject({ code: 0, stdout: "", stderr: "" });
    me.program("jouet", "exit 2");
    expect((await me.fire("PreToolUse")).code).toBe(0);
  });
});

describe("hk's stop hook", () => {
  test.each([
    [undefined, 600],
    [3, 10],
    [120, 120],
  ])(
    "with the timeout %s becomes one handler with %i, which runs it with or without jouet",
    async (timeout, merged) => {
      const me = await claudeUser({ hooks: { Stop: [hkStop({ timeout })] } });
      me.onlyPrograms("sh");
      me.program("hk", `echo "{\\"decision\\":\\"block\\",\\"reason\\":\\"$*\\"}"`);
      await me.setup();
      expect(me.settings().hooks.Stop).toMatchObject([{ hooks: [{ timeout: merged }] }]);
      expect((await me.fire("Stop")).json.reason).toBe("agent stop-hook");
      me.program("jouet", `exec '${process.execPath}' '${join(ROOT, "dist/jouet.cjs")}' "$@"`);
      expect((await me.fire("Stop")).json.reason).toBe("agent stop-hook [hk]");
    },
  );

  test("that came after setup is merged by the next, and given back", async () => {
    const me = await claudeUser();
    await me.setup();
    const { hooks } = me.settings();
    write(me.path, { hooks: { ...hooks, Stop: [...hooks.Stop, hkStop()] } });
    await me.setup();
    expect(me.settings().hooks.Stop).toHaveLength(1);
    await me.setup("--uninstall");
    expect(me.settings()).toEqual({ hooks: { Stop: [hkStop()] } });
  });

  test("is left alone, with a note, when it is not plain or is in another file", async () => {
    const others = [hkStop({ statusMessage: "hk" }), hkStop({ command: "hk agent stop-hook; echo 'x'" })];
    const me = await claudeUser({ hooks: { Stop: others } });
    me.write({ ".claude/settings.json": JSON.stringify({ hooks: { Stop: [hkStop()] } }) });
    const { notes } = (await me.setup()).json;
    expect(notes.filter((note) => note.includes("runs separately"))).toHaveLength(3);
    expect(me.settings().hooks.Stop).toMatchObject([...others, { hooks: [{ timeout: 10 }] }]);
  });
});
