import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commandLine } from "../../runtime/base/text/words.ts";
import { ROOT, user } from "../support/cli.ts";
import { needs } from "../support/tools.ts";

const PR = "acme/widgets#1";
const until = (assertion) => vi.waitFor(assertion, { timeout: 30_000 });

/** `jouet` on a terminal of its own. */
const onTerminal = ({ env, cwd }, ...words) => {
  const command = `exec ${commandLine([process.execPath, join(ROOT, "dist/jouet.cjs"), ...words])}`;
  const child = spawn("script", ["-qec", command, "/dev/null"], { cwd, env: { ...env, TERM: "xterm" } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const terminal = {
    screen: "",
    type: (keys) => child.stdin.write(keys),
    shows: (text) => until(() => expect(terminal.screen).toContain(text)),
    code: once(child, "close").then(([code]) => code),
  };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    terminal.screen += text;
  });
  return terminal;
};

test("off a terminal, progress is a line on stderr for each change, and Ctrl-C is exit 130", async () => {
  const { repo, jouet } = await user();
  const pr = repo.openPr();
  pr.check("slow", "in_progress");
  const job = pr.check("test", "in_progress");
  const waiting = jouet("wait", "ci", PR, "--interval", "1s");
  await until(() => expect(waiting.output.stderr).toContain("2 pending"));
  job.finish();
  await until(() => expect(waiting.output.stderr).toContain("1 pending"));
  waiting.child.kill("SIGINT");
  const { code, stdout, stderr } = await waiting;
  expect([code, stdout]).toEqual([130, ""]);
  expect(stderr.match(/^\[\d+s\] acme\/widgets#1: .*pending$/gm)).toHaveLength(2);
  expect(stderr).not.toContain("\x1b");
});

test("Ctrl-C while land waits merges nothing", async () => {
  const { repo, sim, joue } = await user();
  repo.openPr().check("test", "in_progress");
  const landing = joue("land", PR, "--yes");
  await until(() => expect(landing.output.stderr).toContain("1 pending"));
  landing.child.kill("SIGINT");
  expect([(await landing).code, sim.writes]).toEqual([130, []]);
});

needs("script")("on a terminal, progress is one live line that the result replaces", async () => {
  const given = await user();
  const job = given.repo.openPr().check("test", "in_progress");
  const terminal = onTerminal(given, "wait", "ci", PR, "--interval", "1s");
  await terminal.shows("1 pending (0s)");
  job.finish();
  expect(await terminal.code).toBe(0);
  expect(terminal.screen.trimEnd()).not.toContain("\n");
  expect(terminal.screen.split("\r\x1b[K").at(-1)).toMatch(/^PASS acme\/widgets#1/);
});

for (const [situation, keys, code, meanwhile] of [
  ["y merges", "y\n", 0],
  ["Enter declines", "\n", 4],
  ["Ctrl-C stops it", "\x03", 130],
  ["y does not merge a head that was pushed meanwhile", "y\n", 4, (pr) => pr.push().checks.check("test", "success")],
]) {
  needs("script")(`at the prompt of pr land, ${situation}`, async () => {
    const given = await user();
    const pr = given.repo.openPr();
    pr.check("test");
    const terminal = onTerminal(given, "pr", "land", PR);
    await terminal.shows("[y/N]");
    expect(terminal.screen).toContain(`squash-merge ${PR} at ${pr.sha.slice(0, 10)}`);
    meanwhile?.(pr);
    terminal.type(keys);
    expect(await terminal.code).toBe(code);
    expect(given.sim.writes).toHaveLength(code === 0 ? 1 : 0);
  });
}

test("with nobody at a terminal, pr land needs --yes and sends nothing", async () => {
  const { sim, jouet } = await user();
  expect(await jouet("pr", "land", PR)).toMatchObject({ code: 2, stderr: expect.stringContaining("needs --yes") });
  expect(sim.requests).toEqual([]);
});

test.each(["2d", "5 min", "1.5 Hours"])("a flag takes the duration %s, as a schedule does", async (duration) => {
  const { repo, jouet, joue } = await user();
  repo.openPr().check("test");
  expect((await jouet("wait", "ci", PR, "--timeout", duration)).code).toBe(0);
  expect((await joue("pr-next", PR, "--settle", duration)).code).toBe(0);
});
