import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { capture } from "../../runtime/base/process/capture.ts";
import { createLogPath } from "../../runtime/base/process/log-file.ts";
import { runTask } from "../../runtime/base/process/task.ts";
import { checkout } from "../git/checkout.ts";
import { isRunning, pidIn } from "./processes.ts";

const project = () => checkout({ init: false });
const shell = (script) => ["sh", "-c", script];

describe("a task", () => {
  test("that fails is a result, with both streams in its log and no input to wait for", async () => {
    const { host, notes } = project();
    const result = await runTask(host(), shell("cat; echo out; echo err >&2; exit 3"));
    expect(result).toMatchObject({ ok: false, exit_code: 3, tail: ["out", "err"] });
    expect(readFileSync(result.log, "utf8")).toBe("out\nerr\n");
    expect(notes).toEqual(["joue: running sh -c 'cat; echo out; echo err >&2; exit 3'"]);
  });

  test("that writes to /dev/stderr keeps its earlier output", async () => {
    const { tail } = await runTask(project().host(), shell("echo first; echo second > /dev/stderr; echo third"));
    expect(tail).toEqual(["first", "second", "third"]);
  });

  test("that a signal ends has exit code 1", async () => {
    expect(await runTask(project().host(), shell("kill -9 $$"))).toMatchObject({ ok: false, exit_code: 1, tail: [] });
  });

  test("that prints a lot has its last 30 lines as its tail, without colours or redrawn progress", async () => {
    const { tail } = await runTask(project().host(), shell("seq 200000; printf '1%%\\r\\033[32mdone\\033[0m\\r\\n'"));
    expect(tail).toEqual([...Array.from({ length: 29 }, (_, index) => String(199972 + index)), "done"]);
  });

  test("still has a tail where no logs are kept", async () => {
    const result = await runTask(project().host({ logDirectory: undefined }), shell("echo hi"));
    expect([result.log, result.tail]).toEqual([undefined, ["hi"]]);
  });

  test("that leaves a server running returns, and the server lives on", async () => {
    const { host, root } = project();
    expect(await runTask(host(), shell("sleep 600 & echo $! > pid"))).toMatchObject({ ok: true });
    expect(isRunning(await pidIn(join(root, "pid")))).toBe(true);
  });

  test.for([
    ["ignores SIGTERM", `sh -c 'trap "" TERM; echo $$ > pid; exec sleep 600' & wait`],
    ["has a process group of its own", `bash -c 'set -m; sleep 600 & echo $! > pid; wait'`],
  ])("that is cancelled ends a grandchild that %s before it rejects", async ([situation, script], { skip }) => {
    skip(situation.includes("group") && process.platform !== "linux");
    const { host, root } = project();
    const controller = new AbortController();
    const outcome = runTask(host({ signal: controller.signal }), shell(script)).catch((error) => error);
    const pid = await pidIn(join(root, "pid"));
    controller.abort("cancelled");
    expect(await outcome).toBe("cancelled");
    expect(isRunning(pid)).toBe(false);
  });

  test("that is cancelled gets to clean up", async () => {
    const { host, root } = project();
    const controller = new AbortController();
    const script = "trap 'echo yes > cleaned; exit' TERM; sleep 600 & echo $! > pid; wait";
    const outcome = runTask(host({ signal: controller.signal }), shell(script)).catch((error) => error);
    await pidIn(join(root, "pid"));
    controller.abort("cancelled");
    await outcome;
    expect(readFileSync(join(root, "cleaned"), "utf8")).toBe("yes\n");
  });
});

describe("a short program", () => {
  test("that prints without end is stopped at a stated limit", async () => {
    await expect(capture("yes", [], project().host())).rejects.toThrow("`yes` printed more than the limit of 64 MiB");
  });

  test("is ended when the run is cancelled", async () => {
    const { env, root } = project();
    const controller = new AbortController();
    const launch = { cwd: root, env, signal: controller.signal };
    const outcome = capture("sh", ["-c", "sleep 600 & echo $! > pid; wait"], launch).catch((error) => error);
    const pid = await pidIn(join(root, "pid"));
    controller.abort("cancelled");
    expect(await outcome).toBe("cancelled");
    expect(isRunning(pid)).toBe(false);
  });
});

test("a program that is not installed is named", async () => {
  const host = project().host();
  await expect(runTask(host, ["no-such-tool"])).rejects.toThrow("`no-such-tool` was not found on PATH");
  await expect(capture("no-such-tool", [], host)).rejects.toThrow("`no-such-tool` was not found on PATH");
});

test("children see the host's environment, not this process's", async () => {
  vi.stubEnv("ONLY_HERE", "leaked");
  onTestFinished(() => void vi.unstubAllEnvs());
  const host = project().host();
  expect((await runTask(host, shell('echo "[$ONLY_HERE]"'))).tail).toEqual(["[]"]);
  expect((await capture("env", [], host)).stdout).not.toContain("leaked");
});

describe("logs", () => {
  test("are private, and distinct under a fixed clock", () => {
    const host = project().host({ clock: simulatedClock(0) });
    const paths = [1, 2, 3].map(() => createLogPath(host, "../job 1", "log"));
    expect(new Set(paths).size).toBe(3);
    expect(dirname(paths[0])).toBe(host.logDirectory);
    expect([statSync(host.logDirectory).mode & 0o777, statSync(paths[0]).mode & 0o777]).toEqual([0o700, 0o600]);
  });

  test("of ours are dropped after 14 days, and other programs' files are not", () => {
    const host = project().host();
    const [old, recent] = [createLogPath(host, "job-1", "log"), createLogPath(host, "job-2", "log")];
    const foreign = join(host.logDirectory, "app-1700000000000-12.log");
    writeFileSync(foreign, "");
    const daysAgo = (days) => Date.now() / 1000 - days * 86_400;
    for (const path of [old, foreign]) utimesSync(path, daysAgo(15), daysAgo(15));
    utimesSync(recent, daysAgo(13), daysAgo(13));
    const newest = createLogPath(host, "task", "log");
    expect(readdirSync(host.logDirectory).sort()).toEqual([foreign, recent, newest].map((path) => basename(path)));
  });
});
