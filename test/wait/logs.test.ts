import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { excerptOf } from "../../runtime/github/wait/logs/excerpt.ts";
import { explainJob } from "../../runtime/github/wait/logs/failure.ts";
import { stepLines } from "../../runtime/github/wait/logs/step.ts";

const time = (second) => `2026-03-02T09:00:${String(second).padStart(2, "0")}`;
const at = (second, ...lines) => lines.map((line) => `${time(second)}.5000000Z ${line}\n`).join("");
const step = (name, from, to, conclusion = "failure") => ({
  name,
  conclusion,
  started_at: `${time(from)}Z`,
  completed_at: `${time(to)}Z`,
});
const run = (script) => [`##[group]Run ${script}`, `\x1b[36;1m${script}\x1b[0m`, "shell: bash", "##[endgroup]"];
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);

const EXITED = "##[error]Process completed with exit code 1.";
const LOG = [
  `\uFEFF${at(0, "Current runner version")}`,
  at(1, ...run("npm ci")),
  at(5, "added 3 packages", ...run("npm test")),
  at(7, "\x1b[31mFAIL\x1b[0m gear.test.ts", "10%\r50%\r100%"),
  "a line with no time\r\n",
  at(9, EXITED, ...run("upload"), "uploaded", "Post job cleanup."),
  at(10, "Cleaning up orphan processes"),
].join("");
const TEST_OUTPUT = ["Run npm test", "FAIL gear.test.ts", "100%", "a line with no time", EXITED];

describe("cutting a step out of a job's log", () => {
  test("it comes without times, colours, its script, or the steps that share its first and last second", () => {
    expect(stepLines(LOG, step("Test", 5, 9))).toEqual(TEST_OUTPUT);
  });

  test("a step's times may carry an offset", () => {
    const local = { started_at: "2026-03-02T01:00:05.000-08:00", completed_at: "2026-03-02T01:00:09.000-08:00" };
    expect(stepLines(LOG, { name: "Test", ...local })).toEqual(TEST_OUTPUT);
  });

  test("a step that fails within a second is told from one before it that was allowed to fail", () => {
    const log = at(3, ...run("lint"), EXITED, ...run("build"), "no such file", EXITED, "Post job cleanup.");
    expect(stepLines(log, step("Run build", 3, 3))).toEqual(["Run build", "no such file", EXITED]);
  });

  test("groups that the step itself opens keep their lines", () => {
    const log = at(1, ...run("make")) + at(2, "##[group]Compiling", "a.c", "##[endgroup]", EXITED);
    expect(stepLines(log, step("Build", 1, 2))).toEqual(["Run make", "Compiling", "a.c", EXITED]);
  });

  test.each([
    ["no step failed", undefined],
    ["the step has no times", { name: "Test", started_at: null, completed_at: null }],
    ["the step's times are not in the log", step("Test", 40, 50)],
  ])("when %s, the log is taken up to its last error", (_, failed) => {
    const lines = stepLines(LOG, failed);
    expect([lines[0], lines.at(-1)]).toEqual(["Current runner version", EXITED]);
  });
});

describe("an excerpt", () => {
  test("a short step is kept whole", () => {
    expect(excerptOf(numbered(5), 5)).toEqual({ lines: numbered(5), truncated: false });
  });

  test("an error far above the end is kept with two lines either side", () => {
    expect(excerptOf(numbered(100).with(9, "error: no teeth"), 2)).toEqual({
      lines: [
        ...["... 7 lines skipped", "line 8", "line 9", "error: no teeth", "line 11", "line 12"],
        ...["... 86 lines skipped", "line 99", "line 100"],
      ],
      truncated: true,
    });
  });

  test("of a flood of errors, the first few are kept, and no line twice", () => {
    const errors = numbered(100).map((line) => `${line} FAILED`);
    expect(excerptOf(errors, 3).lines).toEqual([...errors.slice(0, 5), "... 92 lines skipped", ...errors.slice(97)]);
  });

  test("a Rust backtrace folds to one line", () => {
    const frames = ["   0: rust_begin_unwind", "             at /rustc/lib.rs:1:1", "  12: gear::turn"];
    expect(excerptOf(["panicked at gear.rs", "stack backtrace:", ...frames, "note: more"], 60).lines).toEqual([
      "panicked at gear.rs",
      "stack backtrace: (2 frames folded)",
      "note: more",
    ]);
  });

  test("a minified bundle on one line is cut", () => {
    expect(excerptOf(["😀".repeat(5000)], 60)).toEqual({ lines: [`${"😀".repeat(997)}...`], truncated: true });
  });

  test("0 lines keeps everything", () => {
    const lines = [...numbered(500), "x".repeat(5000), "stack backtrace:", "   0: main"];
    expect(excerptOf(lines, 0)).toEqual({ lines, truncated: false });
  });
});

describe("explaining a failed job", () => {
  const JOB = { repo: "acme/widgets", jobId: 51000000007, lines: 60 };
  const steps = [step("Install", 1, 5, "success"), step("Test", 5, 9), step("Upload", 9, 9)];

  const hostWith = (answerForLog, { job = { steps }, signal = new AbortController().signal } = {}) => {
    const logDirectory = mkdtempSync(join(tmpdir(), "jouet-logs-"));
    onTestFinished(() => rmSync(logDirectory, { recursive: true }));
    const notes = [];
    const clock = simulatedClock(0);
    const github = new GitHub({
      endpoints: { rest: "https://api.example" },
      credentials: { token: async () => "token" },
      transport: async ({ url }) => ({
        status: 200,
        headers: {},
        ...(url.endsWith("/logs") ? answerForLog() : { body: JSON.stringify(job) }),
      }),
      clock,
      signal,
    });
    return {
      github: async () => github,
      output: { note: (line) => notes.push(line) },
      clock,
      signal,
      logDirectory,
      notes,
    };
  };

  test("gives the first failed step, its excerpt, and the whole log in a private file", async () => {
    const failure = await explainJob(
      hostWith(() => ({ body: LOG })),
      JOB,
    );
    expect(failure).toEqual({ failed_step: "Test", log_excerpt: TEST_OUTPUT, log_path: expect.any(String) });
    expect(readFileSync(failure.log_path, "utf8")).toBe(LOG);
    expect(statSync(failure.log_path).mode & 0o777).toBe(0o600);
  });

  test("a cancelled job gives the step that was interrupted", async () => {
    const job = { steps: [step("Test", 5, 9, "cancelled")] };
    expect(
      await explainJob(
        hostWith(() => ({ body: LOG }), { job }),
        JOB,
      ),
    ).toMatchObject({ failed_step: "Test" });
  });

  test("with nowhere to save the log, the excerpt is still given", async () => {
    const host = hostWith(() => ({ body: LOG }));
    const file = join(host.logDirectory, "file");
    writeFileSync(file, "");
    for (const logDirectory of [undefined, join(file, "logs")]) {
      expect(await explainJob({ ...host, logDirectory }, JOB)).toEqual({
        failed_step: "Test",
        log_excerpt: TEST_OUTPUT,
      });
    }
  });

  test("a token that cannot read logs gets a warning that names the permission", async () => {
    const headers = { "x-accepted-github-permissions": "actions=read" };
    const host = hostWith(() => ({ status: 403, headers, body: '{"message":"Resource not accessible"}' }));
    expect(await explainJob(host, JOB)).toEqual({});
    expect(host.notes).toEqual([expect.stringContaining("`actions: read`")]);
  });

  test("an interruption is not turned into a warning", async () => {
    const controller = new AbortController();
    const interrupt = () => {
      controller.abort(new Error("interrupted"));
      throw new Error("socket closed");
    };
    const host = hostWith(interrupt, { signal: controller.signal });
    await expect(explainJob(host, JOB)).rejects.toThrow("interrupted");
    expect(host.notes).toEqual([]);
  });

  test.each([
    ["errors", at(7, "error: \x1b[31mno teeth\x1b[0m on the gear that was about to be turned")],
    ["backtraces", at(7, "stack backtrace:", "   0: gear::turn::with::a::long::path::to::the::function")],
    ["one line", "\x1b[1;1;1 "],
  ])("50 MB of %s gives a short excerpt", async (_, piece) => {
    const body = `${at(5, ...run("npm test"))}${piece.repeat(50e6 / piece.length)}\n${at(9, EXITED)}`;
    const failure = await explainJob({ ...hostWith(() => ({ body })), logDirectory: undefined }, JOB);
    expect(failure.log_truncated).toBe(true);
    expect(failure.log_excerpt.at(-1)).toBe(EXITED);
    expect(failure.log_excerpt.join("").length).toBeLessThan(20_000);
  });
});
