import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readTree } from "../../runtime/workspace/ledger/tree.ts";
import { hkConfig, TODO } from "../diag/project.ts";
import { checkout } from "../git/checkout.ts";
import { agent, SESSION } from "../hooks/agent.ts";
import { routine, write } from "../support/cli.ts";

const LEDGER = { capabilities: "ledger.read" };
const recorded = (me) => me.entries().filter(({ decisions }) => decisions?.[0].rule === "checks");

describe("what an agent ran", () => {
  test("is recorded without its values", async () => {
    const me = await agent();
    await me.ran("TOKEN=hunter2 npm test -- secret.js", 3);
    expect(me.entries()).toEqual([
      {
        ts: expect.any(Number),
        harness: "claude",
        session: SESSION,
        repo: createHash("sha256").update(me.root).digest("hex").slice(0, 16),
        event: "post-tool-use",
        tool: "Bash",
        shape: "npm test -- <arg>",
        exit_code: 3,
        duration_ms: 12,
        tree: expect.stringMatching(/^[0-9a-f]{32}$/),
        decisions: [{ rule: "checks", action: "record:test", scope: "partial" }],
      },
    ]);
  });

  test("last_run says whether it was full and whether files changed since", async () => {
    const me = await agent();
    expect((await me.jouet("ledger", "last-run")).code).toBe(3);
    await me.ran("pnpm lint && node --test");
    await me.ran("tsc -p web", 2);
    const shape = "pnpm <arg> && node --test";
    const pass = { ok: true, exit_code: 0, shape, ts: expect.any(Number), full: true, tree_changed: false };
    expect(await me.lastRun("test")).toEqual({ kind: "test", ...pass });
    expect(await me.lastRun("lint")).toEqual({ kind: "lint", ...pass });
    expect(await me.lastRun()).toMatchObject({ kind: "build", ok: false, full: false });
    me.write({ "b.js": "new\n" });
    expect((await me.lastRun("test")).tree_changed).toBe(true);
  });

  test.each([
    ["piped", "npm test | tail", {}],
    ["in the background", "npm test", { tool_input: { command: "npm test", run_in_background: true } }],
    ["moved to the background", "npm test", { tool_response: { backgroundTaskId: "b1" } }],
    ["interrupted", "npm test", { tool_response: { interrupted: true } }],
    ["after a cd that cannot be followed", "cd $X && npm test", {}],
  ])("is no run when it was %s", async (_, command, more) => {
    const me = await agent();
    await me.ran(command, 0, more);
    expect([me.entries().length, recorded(me)]).toEqual([1, []]);
  });

  test("belongs to the work tree that its cd led to, though the shell is there by then", async () => {
    const me = await agent();
    const linked = join(me.root, "../linked");
    me.git("worktree", "add", linked);
    me.write({ "web/x": "" });
    await me.around("cd ../linked && npm test", () => {}, 1, { cwd: linked });
    await me.around("cd web && npm run build", () => {}, 0, { cwd: join(me.root, "web") });
    expect(await me.lastRun({ cwd: linked })).toMatchObject({ kind: "test", tree_changed: false });
    expect(await me.lastRun("test")).toBe(null);
    expect((await me.lastRun({ cwd: join(me.root, "web") })).kind).toBe("build");
  });

  test("is not full when it covered one part of the work tree", async () => {
    const me = await agent();
    me.write({ "web/package.json": "{}", "src/a.js": "" });
    const full = [];
    for (const command of ["cd web && npm test", "npm --prefix web test", "cd src && pytest", "cd src && npm test"]) {
      await me.ran(command);
      full.push((await me.lastRun("test")).full);
    }
    expect(full).toEqual([false, false, false, true]);
  });

  test("by many hooks at once is all there", async () => {
    const me = await agent();
    await Promise.all(Array.from({ length: 8 }, (_, n) => me.ran("ls", n + 1)));
    const codes = me.entries().flatMap(({ event, exit_code }) => (event === "post-tool-use" ? exit_code : []));
    expect(codes.sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  });
});

describe("the ledger's file", () => {
  test("keeps its history when it is rotated, and drops what is a month old", async () => {
    const me = await agent();
    await me.ran("npm test");
    const folder = join(me.state, "ledger");
    utimesSync(write(join(folder, "ledger-1000.jsonl"), ""), 1, 1);
    appendFileSync(join(folder, "ledger.jsonl"), `{"ts":1,"event":"stop","repo":"other"}\n`.repeat(110_000));
    await me.ran("ls");
    await me.ran("pwd");
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^ledger-\d{13}\.jsonl$/), "ledger.jsonl"]);
    const { json } = await me.jouet("ledger", "entries", "--event", "post-tool-use", "--json");
    expect(json.map(({ shape }) => shape)).toEqual(["pwd", "ls", "npm test"]);
    expect((await me.lastRun("test")).ok).toBe(true);
  });

  test("is filtered by a routine, which never sees a broken line", async () => {
    const me = await agent();
    const ts = Math.floor(Date.now() / 1000);
    const lines = [
      { ts: ts - 9000, event: "stop" },
      { ts, event: "fix", repo: "other" },
      { ts, event: "post-tool-use", decisions: [null, { action: "record:nonsense" }] },
    ];
    write(
      join(me.state, "ledger/ledger.jsonl"),
      `${lines.map((line) => JSON.stringify(line)).join("\r\n")}\n\n7\n{"ts":`,
    );
    await me.hook("session-start");
    const body = `local function events(query)
        local names = {}
        for _, entry in ledger.entries(query) do table.insert(names, entry.event) end
        return table.concat(names, " ")
      end
      return { events({}), events({ since = "2h", all_repos = true }), events({ limit = 1 }), events({ event = "stop" }),
        ledger.last_run() == nil, (pcall(ledger.last_run, "deploy")) }`;
    me.me.save("mine", routine(body, LEDGER));
    expect(Object.values((await me.joue("mine", "--json")).json).flat()).toEqual([
      "session-start post-tool-use stop",
      "session-start post-tool-use fix",
      "session-start",
      "stop",
      true,
      false,
    ]);
    expect((await me.jouet("ledger", "entries", "--since", "1y")).code).toBe(2);
  });
});

describe("what jouet runs itself", () => {
  const TESTED = { Makefile: "", "package.json": '{ "scripts": { "test": "x" } }' };

  test("mise.test() in a routine is a full test run, and the stop gate knows of it", async () => {
    const me = await agent(TESTED);
    me.program("npm", "exit 7");
    me.me.save("mine", routine("mise.test()", { capabilities: "mise.run" }));
    await me.joue("mine", { env: { CLAUDE_CODE_SESSION_ID: SESSION } });
    await me.ran("joue mine");
    expect(recorded(me)).toMatchObject([{ harness: "cli", shape: "npm test", exit_code: 7 }]);
    expect(await me.lastRun("test")).toMatchObject({ ok: false, full: true, tree_changed: false });
    expect(await me.stop()).toContain("`npm test` exited 7");
  });

  test.each([[{ CLAUDE_CODE_SESSION_ID: SESSION }], [{}]])(
    "jouet diag check is recorded once though a hook sees it too, with %j",
    async (env) => {
      const me = await agent(hkConfig({ todo: TODO }));
      me.write({ "a.txt": "TODO\n" });
      await me.around("jouet diag check", () => me.diag("check", { env }), 1, { duration_ms: 60_000 });
      expect(recorded(me)).toMatchObject([{ harness: "cli", shape: "jouet diag check", exit_code: 1 }]);
      expect((await me.stop()).match(/lint run failed/g)).toHaveLength(1);
    },
  );

  test("the hook records a check that could not record itself, but not one that was refused", async () => {
    const me = await agent();
    await me.ran("jouet diag check", 4);
    await me.ran("jouet diag check a.js", 1);
    expect(recorded(me)).toMatchObject([{ harness: "claude", shape: "jouet diag check <arg>" }]);
  });

  test("a fix inside jouet edit is an entry that counts the files and names none", async () => {
    const me = await agent({ ...hkConfig({ up: { effect: "write", fix: 'echo x >> "$1"' } }), "plan.txt": "a\n" });
    await me.jouet("edit", "replace", "plan.txt", "--old", "a", "--new", "b", { env: { JOUET_EDIT_FIX_AFTER: "1" } });
    const decisions = [{ rule: "fix-after", action: "fix", scope: "ran" }];
    expect(me.entries()).toMatchObject([{ event: "fix", formatted: 1, decisions }]);
    expect(me.ledgerText()).not.toContain("plan");
  });

  test("a run still works where nothing can be kept", async () => {
    const me = await agent(TESTED);
    me.program("npm", "true");
    const env = { JOUET_LOG_DIR: join(me.base, "logs") };
    const unwritable = { XDG_STATE_HOME: write(join(me.base, "a file"), "") };
    for (const more of [{ HOME: "" }, unwritable, { JOUET_HOOKS_LEDGER: "0" }]) {
      expect((await me.jouet("mise", "test", { env: { ...env, ...more } })).code).toBe(0);
    }
    expect(existsSync(me.state)).toBe(false);
  });
});

describe("a routine's examples", () => {
  const BODY = `local run = ledger.last_run("test")
    print(#ledger.entries({ limit = 5 }), run and run.ok, run and run.tree_changed)`;

  test("read the fixture's ledger and not the real one, and record nothing", async () => {
    const me = await agent();
    await me.ran("npm test", 1);
    const before = me.ledgerText();
    const run = 'event = "post-tool-use", decisions = { { action = "record:test" } }';
    const mise = "mise = { test = { ok = true } }";
    const examples = `{
      { fixture = { ${mise} }, output = "0\\tnil" },
      { fixture = { ${mise}, ledger = { { ${run}, exit_code = 1 }, { ${run}, exit_code = 0, tree_changed = true } } },
        output = "2\\ttrue\\ttrue" } }`;
    me.me.save("mine", routine(`mise.test()\n${BODY}`, { capabilities: "ledger.read, mise.run", examples }));
    expect(await me.joue("test", "mine")).toMatchObject({ code: 0 });
    expect(me.ledgerText()).toBe(before);
  });

  test("replay a recording", async () => {
    const me = await agent();
    await me.ran("npm test");
    const examples = '{ { fixture = "it.json", output = "1\\ttrue\\tfalse" } }';
    me.me.save("mine", routine(BODY, { ...LEDGER, examples }));
    await me.joue("mine", "--record", join(me.me.routines, "it.json"));
    rmSync(me.state, { recursive: true });
    expect(await me.joue("test", "mine")).toMatchObject({ code: 0 });
  });
});

describe("a work tree's digest", () => {
  const treeOf = (repo) => readTree(repo.host(), repo.root);

  test("follows every change, and not staging or committing, from before the first commit", async () => {
    const repo = checkout();
    repo.git("config", "core.autocrlf", "true");
    const at = (name) => join(repo.root, name);
    const changes = [
      () => repo.write({ "a b": "1\r\n", "-dash": "2", "é\nx": "3", ".gitignore": "out\n" }),
      () => repo.write({ "é\nx": "4" }),
      () => chmodSync(at("-dash"), 0o755),
      () => symlinkSync("nowhere", at("link")),
      () => repo.git("mv", "a b", "c"),
      () => rmSync(at("c")),
    ];
    const seen = new Set();
    for (const change of changes) {
      change();
      const tree = await treeOf(repo);
      seen.add(tree.all);
      repo.commit(undefined, { out: String(seen.size) });
      expect(await treeOf(repo)).toEqual(tree);
    }
    expect(seen.size).toBe(changes.length);
  });

  test("follows a change inside a submodule, and one among over 1,000 untracked files", async () => {
    const repo = checkout();
    repo.git("init", "lib");
    repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
    repo.write(Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`many/${at}`, "1"])));
    const seen = new Set();
    for (const change of [{}, {}, { "lib/a.js": "1" }, { "many/7": "22" }]) {
      repo.write(change);
      seen.add((await treeOf(repo)).all);
    }
    expect(seen.size).toBe(3);
  });

  test("is found without writing to the repository or running its filters", async () => {
    const repo = checkout();
    repo.commit("start", { a: "1", ".gitattributes": "* filter=spy\n" });
    repo.git("config", "filter.spy.clean", "touch ../spied; cat");
    repo.write({ a: "2", b: "3" });
    const held = () => [readFileSync(join(repo.root, ".git/index")), repo.git("count-objects")];
    const before = held();
    expect(await treeOf(repo)).toBeDefined();
    expect([held(), existsSync(join(repo.base, "spied"))]).toEqual([before, false]);
  });

  test("does not exist during a conflict, so a pass there never looks current", async () => {
    const me = await agent();
    me.git("switch", "-c", "other");
    me.commit("theirs", { "a.js": "2\n" });
    me.git("switch", "main");
    me.commit("ours", { "a.js": "3\n" });
    expect(() => me.git("merge", "other")).toThrow();
    await me.ran("npm test");
    expect([me.entries()[0].tree, (await me.lastRun()).tree_changed]).toEqual([undefined, true]);
  });
});
