import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { server } from "../http/server.ts";
import { routine, user, write } from "../support/cli.ts";
import { eventually } from "../support/service.ts";

/** Starts a wait, and gives a way to know that it has seen a state. */
const waiting = (me, ...words) => {
  const run = me.jouet("wait", ...words, "--json", "--timeout", "20s");
  return { run, sees: (state) => eventually(() => expect(run.output.stderr).toContain(state)) };
};

describe("wait file", () => {
  test("ends when the file appears, when a line matches, and when it is gone", async () => {
    const me = await user();
    const path = join(me.cwd, "ready.txt");
    const [exists, contains] = [
      waiting(me, "file", "ready.txt"),
      waiting(me, "file", "ready.txt", "--contains", "^port \\d+$"),
    ];
    await Promise.all([exists.sees("missing"), contains.sees("missing")]);
    write(path, "starting\r\n");
    expect((await exists.run).json).toMatchObject({
      subject: "file",
      target: "ready.txt",
      result: "met",
      state: "exists",
    });
    await contains.sees("exists, no match");
    appendFileSync(path, "port 80\r\n");
    expect((await contains.run).json).toMatchObject({ state: "matched", line: "port 80" });

    const gone = waiting(me, "file", "ready.txt", "--gone");
    await gone.sees("exists");
    rmSync(path);
    expect((await gone.run).json.state).toBe("missing");
  });

  test("with no time looks once, and says what it saw", async () => {
    const me = await user();
    mkdirSync(join(me.cwd, "folder"));
    const { code, json } = await me.jouet("wait", "file", "folder", "--contains", "x", "--timeout", "0", "--json");
    expect([code, json.checks, json.state]).toEqual([124, 1, "unreadable: it is not a file"]);
    expect((await me.jouet("wait", "file", "none", "--timeout", "0")).stdout).toBe("TIMEOUT file none: missing (0s)\n");
  });

  test("in a routine at a shell may watch outside the work tree", async () => {
    const me = await user();
    me.save(
      "watch",
      routine(`return wait.file({ "${write(join(me.home, "outside"), "")}" })`, { capabilities: "fs.read" }),
    );
    expect((await me.joue("watch", "--json")).json.ok).toBe(true);
  });
});

describe("wait log", () => {
  test("counts only new lines, even one that has not ended, unless told to start from the start", async () => {
    const me = await user();
    const path = write(join(me.cwd, "app.log"), "ready (old)\n");
    const { run, sees } = waiting(me, "log", "app.log", "--match", "ready");
    await sees("following");
    appendFileSync(path, "noise\nready (new)");
    expect((await run).json.line).toBe("ready (new)");
    expect((await waiting(me, "log", "app.log", "--match", "ready", "--from-start").run).json.line).toBe("ready (old)");
  });

  test("follows a log that is rotated or emptied, and misses no line written just before", async () => {
    const me = await user();
    const path = write(join(me.cwd, "app.log"), "one\ntwo\n");
    const { run, sees } = waiting(me, "log", "app.log", "--match", "ready");
    await sees("following");
    write(path, "");
    await sees("reopened after 1 rotation");
    appendFileSync(path, "ready\n");
    renameSync(path, `${path}.1`);
    write(path, "");
    expect((await run).json.line).toBe("ready");
  });

  test("sees a log that a restarted program wrote anew between two looks", async () => {
    const me = await user();
    const path = write(join(me.cwd, "app.log"), "stopped\n");
    const { run, sees } = waiting(me, "log", "app.log", "--match", "^ready");
    await sees("following");
    writeFileSync(path, "ready on port 80\n", { flag: "r+" });
    expect((await run).json.line).toBe("ready on port 80");
  });

  test("reads a log that appears later from its start", async () => {
    const me = await user();
    const { run, sees } = waiting(me, "log", "app.log", "--match", "é+$");
    await sees("missing");
    write(join(me.cwd, "app.log"), `${"x".repeat(256 * 1024 - 1)}éé\n`);
    expect((await run).code).toBe(0);
  });
});

test("wait port ends when the port opens, and with --closed when it closes", async () => {
  const me = await user();
  const first = await server(() => ({}));
  const closed = waiting(me, "port", first.host, "--closed");
  await closed.sees(": open");
  first.close();
  expect((await closed.run).json).toMatchObject({ target: first.host, state: "closed" });
  const open = waiting(me, "port", String(first.port));
  await open.sees(": closed");
  await server(() => ({}), first.port);
  expect((await open.run).json.state).toBe("open");
});

describe("wait http", () => {
  test("goes on through an error status and a body that does not match yet", async () => {
    const me = await user();
    const answers = [{ status: 503 }, { body: "starting" }, { body: "starting\nready token=abcdef" }];
    const site = await server(() => answers.shift());
    const { json, stderr } = await waiting(me, "http", site.url, "--contains", "^ready").run;
    expect(json).toMatchObject({
      result: "met",
      state: "status 200, matched",
      status: 200,
      checks: 3,
      line: "ready token=[redacted]",
    });
    expect(stderr).toMatch(/status 503\n.*status 200, no match\n$/);
  });

  test("takes a redirect for the answer if that is the status wanted, and can wait on an assertion", async () => {
    const me = await user();
    const states = ["pending", "live"];
    const site = await server(({ path }) =>
      path === "/" ? { status: 302, headers: { location: "/state" } } : { body: { state: states.shift() } },
    );
    expect((await waiting(me, "http", site.url, "--status", "302").run).json.status).toBe(302);
    expect((await waiting(me, "http", site.url, "--expect", "jsonpath $.state == live").run).json.checks).toBe(2);
  });

  test("times out on a server that is down", async () => {
    const me = await user();
    const site = await server(() => ({}));
    site.close();
    const { code, json } = await me.jouet("wait", "http", site.url, "--timeout", "0", "--json");
    expect([code, json.state]).toEqual([124, `unreachable: connect ECONNREFUSED ${site.host}`]);
  });
});

test("wait pid ends with the process, and needs no capability", async () => {
  const me = await user();
  const child = spawn(process.execPath, ["-e", "setTimeout(() => {}, 30_000)"]);
  onTestFinished(() => void child.kill());
  me.save("watch", routine(`return wait.pid({ ${child.pid} })`));
  const run = me.joue("watch", "--json");
  await eventually(() => expect(run.output.stderr).toContain("running"));
  child.kill();
  expect((await run).json).toMatchObject({ ok: true, json: { state: "exited" } });
});

test.each([
  [["file", "a", "--contains", "("], "--contains: `(` is not a regular expression"],
  [["file", "a", "--contains", "x", "--gone"], "--gone"],
  [["file", "a", "--interval", "0"], "--interval"],
  [["log", "a"], "--match"],
  [["port", "70000"], "is not PORT"],
  [["port", "example"], "is not PORT"],
  [["http", "ftp://127.0.0.1"], "not an http or https URL"],
  [["pid", "0"], "not a process"],
])("wait %j is refused", async (words, message) => {
  const { code, stderr } = await (await user()).jouet("wait", ...words);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
