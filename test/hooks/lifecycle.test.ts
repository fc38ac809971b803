import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAutomations } from "../../engine/automation/parse.ts";
import { ROOT, routine, start, write } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { agent } from "./agent.ts";

const SHOW = 'local e = joue.event; print(`{e.name} {e.payload.session} {e.text or ""}`)';
const said = (type, content) => JSON.stringify({ type, message: { role: type, content } });

/** Someone who ran `jouet setup claude`. `fire` runs the installed handler as Claude Code does. */
const claudeUser = async () => {
  const me = await agent();
  me.program("jouet", `exec '${process.execPath}' '${join(ROOT, "dist/jouet.cjs")}' "$@"`);
  await me.jouet("setup", "claude");
  const { hooks } = JSON.parse(readFileSync(join(me.me.home, ".claude/settings.json"), "utf8"));
  const automation = async (...words) => {
    const { code, json, stdout } = await me.jouet("automation", ...words, "--json");
    expect(code, stdout).toBe(0);
    return json;
  };
  const fire = async (event, fields = {}, env = {}) => {
    const { code, stdout, stderr } = await start("/bin/sh", ["-c", hooks[event][0].hooks[0].command], {
      cwd: me.root,
      env: { ...me.env, HOME: me.me.home, JOUET_HOOKS_PRIME: "0", ...env },
      input: JSON.stringify({ session_id: "one", cwd: me.root, hook_event_name: event, ...fields }),
    });
    expect([code, stderr]).toEqual([0, ""]);
    return stdout && (JSON.parse(stdout).reason ?? JSON.parse(stdout).hookSpecificOutput.additionalContext);
  };
  const runs = async (name) => (await automation("runs", name)).runs;
  return {
    ...me,
    automation,
    fire,
    runs,
    add: (name, source, ...flags) => {
      write(join(me.me.home, `.config/jouet/routines/${name}.luau`), source);
      return automation("add", name, name, ...flags);
    },
    /** The newest run, once it is over. */
    finished: (name) =>
      eventually(async () => {
        const [run] = await runs(name);
        expect(run.status).not.toMatch(/queued|running/);
        return run;
      }),
    transcript: (...lines) => ({ transcript_path: write(join(me.me.home, "t.jsonl"), `${lines.join("\n")}\n`) }),
  };
};

describe("at a session's start", () => {
  test("the agent reads what ran in its checkout, once a day, and a failure spoils nothing", async () => {
    const me = await claudeUser();
    const brief = routine('print(fs.read("README.md"))', { capabilities: "fs.read" });
    const added = await me.add("brief", brief, "--hook=session_start", "--once=daily");
    expect(added.triggers).toEqual(["hook session_start (once daily)"]);
    await me.add("broken", routine('error("no luck")'), "--hook=session_start", "--once=per_session");
    const first = await me.fire("SessionStart", {}, { JOUET_HOOKS_PRIME: "1" });
    for (const part of ["jouet is installed", "brief (ok):\nHi", "broken (failed)", "no luck"])
      expect(first).toContain(part);
    expect(await me.fire("SessionStart", { source: "resume" })).toBe("");
    expect(await me.fire("SessionStart", { session_id: "two" })).toMatch(/^(?!.*brief).*no luck/s);
    expect(await me.runs("brief")).toMatchObject([{ trigger: "hook", status: "ok" }]);
  });

  test("a pause and a cap skip it, and a skip does not use up its once", async () => {
    const me = await claudeUser();
    await me.add("show", routine(SHOW), "--hook=session_start", "--once=per_session", "--max-runs-per-day=1");
    await me.automation("pause", "show");
    expect(await me.fire("SessionStart")).toBe("");
    await me.automation("resume", "show");
    expect(await me.fire("SessionStart")).toContain("session_start one");
    expect(await me.fire("SessionStart", { session_id: "two" })).toBe("");
    expect((await me.runs("show")).map(({ status, reason }) => reason ?? status)).toEqual([
      "it has made its max_runs_per_day of 1",
      "ok",
      "it is paused",
    ]);
  });

  test("a slow run goes on without holding the session up", async () => {
    const me = await claudeUser();
    await me.add("slow", routine(SHOW), "--hook=session_start");
    expect(await me.fire("SessionStart", {}, { JOUET_HOOKS_START_WAIT_MS: "1" })).toContain("still running");
    expect((await me.finished("slow")).status).toBe("ok");
  });

  test("a store that cannot be opened is one line for the agent", async () => {
    const me = await claudeUser();
    await me.add("show", routine(SHOW), "--hook=session_start");
    expect(await me.fire("SessionStart", {}, { JOUET_DATABASE_URL: "nonsense" })).toMatch(/^jouet could not run.*$/);
  });
});

test("nothing fires in a run that jouet started, with the hooks off, on a compaction or in another project", async () => {
  const me = await claudeUser();
  const moments = ["session_start", "agent_end", "session_shutdown"].map((moment) => `--hook=${moment}`);
  await me.add("show", routine(SHOW), ...moments, "--cwd", me.root);
  for (const event of ["Stop", "SessionEnd", "SessionStart"]) {
    expect(await me.fire(event, {}, { JOUET_AGENT_RUN: "1" })).toBe("");
    expect(await me.fire(event, {}, { JOUET_HOOKS: "0" })).toBe("");
    expect(await me.fire(event, { cwd: me.me.home })).toBe("");
  }
  expect(await me.fire("SessionStart", { source: "compact" })).toBe("");
  expect(await me.fire("SessionStart")).toContain("session_start one");
  expect(await me.runs("show")).toHaveLength(1);
});

test("with no hook trigger, no store is opened and no transcript is kept", async () => {
  const me = await claudeUser();
  write(join(me.me.home, ".config/jouet/automations.toml"), '[automation.a]\nroutine = "land"\non = { api = true }\n');
  for (const event of ["SessionStart", "Stop", "SessionEnd"]) await me.fire(event, me.transcript(said("user", "Hi")));
  expect(["service.db", "ended"].filter((name) => existsSync(join(me.state, name)))).toEqual([]);
});

test("agent_end fires when the agent has finished, and not when the stop gate sends it back", async () => {
  const me = await claudeUser();
  await me.add("show", routine(SHOW), "--hook=agent_end");
  await me.ran("npm test", 1, { session_id: "one" });
  expect(await me.fire("Stop")).toContain("The last test run failed");
  expect(await me.fire("Stop", { stop_hook_active: true })).toBe("");
  expect((await me.finished("show")).output).toBe("agent_end one \n");
  expect(await me.runs("show")).toHaveLength(1);
});

describe("a session's end", () => {
  test("fires once, at the next start, with the last of what was said and no secret", async () => {
    const me = await claudeUser();
    const body = "local t = joue.event.text; print(#t, joue.event.payload.session, t:sub(-80))";
    await me.add("wrap", routine(body), "--hook=session_shutdown");
    const transcript = me.transcript(
      said("user", "x".repeat(50_000)),
      said("user", `Use ghp_${"a".repeat(36)}`),
      "not JSON",
      said("user", [{ type: "tool_result", content: "a file" }]),
      said("assistant", [{ type: "text", text: "Done." }]),
    );
    expect(await me.fire("SessionEnd", transcript)).toBe("");
    expect(await me.runs("wrap")).toEqual([]);
    const [kept] = readdirSync(join(me.state, "ended"));
    expect(statSync(join(me.state, "ended", kept)).mode & 0o777).toBe(0o600);
    const both = await Promise.all(["two", "three"].map((session_id) => me.fire("SessionStart", { session_id })));
    expect(both.join("")).toMatch(/^.*wrap \(ok\):\n16000\sone\sx+\n\nuser: Use \[redacted\]\n\nassistant: Done\.$/);
    expect(await me.runs("wrap")).toHaveLength(1);
  });

  test("is skipped after seven days, or behind five later ones", async () => {
    const me = await claudeUser();
    await me.add("wrap", routine(SHOW), "--hook=session_shutdown");
    for (const days of [8, 6.9, 5, 4, 3, 2, 1]) {
      const at = Math.round(Date.now() - days * 86_400_000);
      write(join(me.state, `ended/${at}.json`), { session: `d${days}`, cwd: join(me.root, "gone"), at, text: "" });
    }
    expect((await me.fire("SessionStart")).match(/d[\d.]+/g).sort()).toEqual(["d1", "d2", "d3", "d4", "d5"]);
    expect((await me.runs("wrap")).flatMap(({ reason }) => reason ?? [])).toEqual([
      "5 later sessions ended before one started",
      "no session started within 7 days of its end",
    ]);
  });

  test("leaves no transcript behind when its automation is removed", async () => {
    const me = await claudeUser();
    await me.add("wrap", routine(SHOW), "--hook=session_shutdown");
    await me.fire("SessionEnd", { transcript_path: join(me.root, "missing.jsonl") });
    await me.automation("rm", "wrap");
    expect(await me.fire("SessionStart")).toBe("");
    expect(readdirSync(join(me.state, "ended"))).toEqual([]);
  });
});

describe("with an agent to ask", () => {
  /** The stand-in answers with the end of its prompt, and is a session with jouet's hooks itself. */
  const withAgent = async () => {
    const me = await claudeUser();
    const hooks = "for name in session-start stop session-end; do echo {} | jouet hook claude $name; done >/dev/null";
    const script = write(join(me.me.home, "agent.sh"), `tail -n 1\n${hooks}\n`);
    write(join(me.me.home, ".config/jouet/config.toml"), `[agent]\ncommand = ["sh", "${script}"]\n`);
    return me;
  };

  test("session-wrap tells the next session of the last, and its own agent's session fires nothing", async () => {
    const me = await withAgent();
    await me.automation("install", "session-wrap");
    await me.fire("SessionEnd", me.transcript(said("user", "Cache the avatars")));
    expect(await me.fire("SessionStart", { session_id: "two" })).toContain(`in ${me.root}:\nuser: Cache the avatars`);
    expect(await me.fire("SessionStart", { session_id: "three" })).toBe("");
    expect(await me.runs("session-wrap")).toHaveLength(1);
  });

  test("morning-briefing and a prompt both reach the day's first session", async () => {
    const me = await withAgent();
    me.write({ "TODO.md": "Expire the cache" });
    await me.automation("install", "morning-briefing");
    await me.automation("add", "where", "--prompt=You are in {cwd}", "--hook=session_start", "--once=daily");
    const context = await me.fire("SessionStart");
    for (const part of ["Expire the cache", `You are in ${me.root}`]) expect(context).toContain(part);
    expect(await me.fire("SessionStart", { session_id: "two" })).toBe("");
  });
});

test("a service that is running does the run, and the agent still reads it", async () => {
  const me = await operator();
  me.save("where", routine('print(fs.read("note"))', { capabilities: "fs.read" }));
  await me.automation("add", "where", "where", "--hook=session_start");
  await me.serve();
  const cwd = dirname(write(join(me.home, "project/note"), "From the project"));
  const { stdout } = await me.jouet("hook", "claude", "session-start", { input: JSON.stringify({ cwd }) });
  expect(stdout).toContain("From the project");
});

test("a hook trigger cannot be misspelt, exported or set by a repository", async () => {
  const me = await claudeUser();
  await me.add("show", routine(SHOW), "--hook=agent_end");
  const refusal = async (...words) => (await me.jouet("automation", ...words)).stderr;
  expect(await refusal("add", "b", "show", "--hook=stop")).toMatch(/hook: .*session_start/);
  expect(await refusal("add", "b", "show", "--once=daily")).toContain("--once needs --hook");
  for (const format of ["cron", "launchd", "github"])
    expect(await refusal("export", "show", "--format", format)).toContain("nothing like `hook agent_end`");
  const text = '[automation.a]\nroutine = "land"\non = { hook = "agent_end" }\n';
  expect(parseAutomations(text, "file", { id: 1, name: "acme/widgets" })).toMatchObject({
    automations: [],
    problems: [{ line: 3, message: expect.stringContaining("only the operator's") }],
  });
});
