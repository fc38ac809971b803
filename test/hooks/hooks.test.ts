import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HOOKS } from "../../agents/hooks/hooks.ts";
import { hkConfig } from "../diag/project.ts";
import { user, write } from "../support/cli.ts";
import { agent, SESSION } from "./agent.ts";

const contextOf = (answer) => answer?.hookSpecificOutput.additionalContext;

describe("a hook never fails the tool call", () => {
  const WRONG_TYPES = { session_id: 7, cwd: [], tool_name: "Bash", tool_input: null, error: {}, duration_ms: "x" };
  const GONE = {
    session_id: "../../x",
    cwd: "/no/such\0place",
    tool_name: "Bash",
    tool_input: { command: "npm test" },
  };

  test.each(HOOKS.filter(({ name }) => name !== "session-start"))("$name, with bad input", async ({ name }) => {
    const me = await user();
    for (const input of ["", "{", "null", JSON.stringify(WRONG_TYPES), JSON.stringify(GONE)]) {
      expect(await me.jouet("hook", "claude", name, "--new-flag", { input })).toMatchObject({ code: 0, stdout: "" });
    }
  });

  test("with a name that this version does not know", async () => {
    const { code, stdout, stderr } = await (await user()).jouet("hook", "claude", "pre-compact", { input: "{}" });
    expect([code, stdout]).toEqual([0, ""]);
    expect(stderr).toContain("usage: jouet hook claude session-start|");
  });

  test.each(["not [ toml", 'hooks = 3\nrules = "x"', "[hooks]\nprime = { a = 1 }\nenabled = [{}]\nbudget_ms = -1"])(
    "with the config %j, which counts as none",
    async (config) => {
      const me = await agent();
      write(join(me.me.home, ".config/jouet/config.toml"), config);
      expect(contextOf(await me.hook("session-start"))).toContain("jouet diag check");
    },
  );

  test("with a ledger that cannot be written, and still warns", async () => {
    const me = await agent();
    mkdirSync(join(me.state, "ledger/ledger.jsonl"), { recursive: true });
    me.write({ "a.js": "2\n" });
    expect(contextOf(await me.hook("pre-tool-use", me.bash("eslint .")))).toContain("scoped-lint");
  });
});

describe("a session's start", () => {
  test("tells the agent only of commands that exist", async () => {
    const me = await agent();
    const answer = await me.hook("session-start", { source: "startup" });
    expect(answer.hookSpecificOutput.hookEventName).toBe("SessionStart");
    const commands = [...contextOf(answer).matchAll(/`(jouet?) ([^`]+)`/g)];
    expect(commands.length).toBeGreaterThan(5);
    for (const [, program, words] of commands) {
      const { code, stdout } = await me[program](...words.split(" "), ...(program === "jouet" ? ["--help"] : []));
      expect([words, code]).toEqual([words, 0]);
      if (program === "jouet") expect(stdout).toContain(`Usage: jouet ${words.replace(/ --.*/, "")} `);
    }
  });

  test("is quiet when the primer is off, unless the environment says otherwise", async () => {
    const me = await agent();
    write(join(me.me.home, ".config/jouet/config.toml"), "\ufeff[hooks]\r\nprime = false\r\n");
    expect(await me.hook("session-start")).toBeUndefined();
    expect(await me.hook("session-start", {}, { env: { JOUET_HOOKS_PRIME: "1" } })).toBeDefined();
  });
});

test("with the hooks off nothing is said or kept", async () => {
  const me = await agent();
  me.write({ "a.js": "2\n" });
  const call = { ...me.bash("cd . && eslint ."), error: "Exit code 1" };
  for (const { name } of HOOKS) expect(await me.hook(name, call, { env: { JOUET_HOOKS: "0" } })).toBeUndefined();
  expect(existsSync(me.state)).toBe(false);
});

test("a hook that overruns its budget is recorded", async () => {
  const me = await agent();
  me.program("git", "sleep 0.05; exit 1");
  await me.hook("post-tool-use", me.bash("npm test"), { env: { JOUET_HOOKS_BUDGET_MS: "1" } });
  expect(me.entries().at(-1)).toMatchObject({ event: "slow-hook", tool: "post-tool-use", budget_ms: 1 });
});

test("a session's notes hold no token, and go after an idle week", async () => {
  const me = await agent();
  const old = write(join(me.state, "sessions/old.jsonl"), "");
  utimesSync(old, 1, 1);
  await me.ran(`KEY=hunter2 npm test -- ghp_${"a".repeat(30)}`, 1);
  expect(readFileSync(join(me.state, `sessions/${SESSION}.jsonl`), "utf8")).not.toMatch(/hunter2|ghp_/);
  expect(existsSync(old)).toBe(false);
});

describe("scoped-lint", () => {
  const warns = async (me, command, env = {}) => contextOf(await me.hook("pre-tool-use", me.bash(command), { env }));

  test.each([
    ["cargo clippy --all-targets 2>&1 | tail -20", true],
    ["npx eslint .", true],
    ["sh -c 'pnpm exec eslint ./ --quiet'", true],
    ["out=$(mise run lint)", true],
    ["cargo clippy", false],
    ["cargo clippy -p core | head", false],
    ["cargo clippy --workspace --all-targets -- -D warnings | tail", false],
    ["eslint . --fix; eslint src", false],
    ["mise run lint-fix; mise run lint a.js", false],
    ["mise run lint && mise run test:e2e", false],
    ["echo 'eslint .' # mise run lint", false],
  ])("on %j with uncommitted changes: %s", async (command, fires) => {
    const me = await agent();
    me.write({ "a.js": "2\n" });
    expect((await warns(me, command)) !== undefined).toBe(fires);
  });

  test("is quiet in a clean work tree or when turned off, and never decides on permission", async () => {
    const me = await agent();
    // git must answer within the rule's time limit, however busy the machine is.
    me.program("git", "true");
    expect(await warns(me, "eslint .")).toBeUndefined();
    me.program("git", "exit 1");
    expect(await warns(me, "eslint .", { JOUET_RULES_DISABLE: "other, scoped-lint" })).toBeUndefined();
    expect(await me.hook("pre-tool-use", me.bash("eslint ."))).toEqual({
      hookSpecificOutput: {
        hookEventName: "PreToolUse",
        additionalContext: expect.stringMatching(/jouet diag check --changed.*\[jouet rule: scoped-lint\]$/),
      },
    });
  });

  test("records once that the agent went on regardless", async () => {
    const me = await agent();
    me.write({ "a.js": "2\n" });
    for (let count = 0; count < 3; count++) await warns(me, "eslint .");
    const actions = me.entries().flatMap(({ decisions = [] }) => decisions.map(({ action }) => action));
    expect(actions).toEqual(["warn", "warn", "override", "warn"]);
  });
});

describe("after an edit", () => {
  const UPPER = { suffix: ".txt", effect: "write", fix: 'for f; do t=$(tr a-z A-Z < "$f"); echo "$t" > "$f"; done' };
  const ON = { JOUET_EDIT_FIX_AFTER: "1" };
  const edited = async (me, name, env = ON, fields = {}) => {
    const call = { tool_name: "Write", tool_input: { file_path: join(me.root, name) }, ...fields };
    return contextOf(await me.hook("post-edit", call, { env }));
  };

  test.each(["notes.txt", "-é a\nb.txt"])("%j is formatted and the agent is told, once", async (name) => {
    const me = await agent({ ...hkConfig({ upper: UPPER }), [name]: "hi\n", "web/x": "" });
    expect(await edited(me, name, {})).toBeUndefined();
    expect(await edited(me, name, ON, { cwd: join(me.root, "web") })).toMatch(
      /^jouet: hk fix formatted 1 file \(.*txt.?\); reread before editing them again$/s,
    );
    expect([me.read(name), await edited(me, name)]).toEqual(["HI\n", undefined]);
    const fixes = me.entries().filter(({ event }) => event === "fix");
    expect(fixes).toMatchObject([1, 0].map((formatted) => ({ harness: "claude", session: SESSION, formatted })));
  });

  test.each([
    ["refused", { ...UPPER, effect: undefined }, {}],
    ["timed out", { ...UPPER, fix: "sleep 30" }, { JOUET_EDIT_FIX_TIMEOUT_MS: "100" }],
  ])("the agent is told that hk %s", async (what, step, env) => {
    const me = await agent({ ...hkConfig({ step }), "a.txt": "hi\n" });
    expect(await edited(me, "a.txt", { ...ON, ...env })).toContain(`jouet: hk fix ${what}: `);
    expect(me.entries()[0].decisions[0].scope).toBe(what.replace(" ", "-"));
  });

  test("hk is not started for a file outside the work tree, a routine or a file that is gone", async () => {
    const me = await agent({ ...hkConfig({ upper: UPPER }), "../out.txt": "hi\n", ".jouet/a.txt": "hi\n" });
    for (const name of ["../out.txt", ".jouet/a.txt", "gone.txt"]) expect(await edited(me, name)).toBeUndefined();
    expect(me.hkCalls()).toEqual([]);
  });
});
