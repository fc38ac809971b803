import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { routine, write } from "../support/cli.ts";
import { LAND, METADATA, ownJob, pullRequest, runner, SCHEDULE, sampleProject } from "./runner.ts";

describe("ship-check, the default", () => {
  const checking = async (sample) => {
    const made = await runner();
    sampleProject(sample, made.workspace);
    return { ...made, pr: made.greenPr({ title: "Mesh the gears" }) };
  };

  test("passes a sound PR, and sets every output", async () => {
    const { step, pr } = await checking("passing");
    const { code, outputs, summary, commands } = await step(pullRequest(pr), {}, { job: ownJob(pr) });
    expect([code, commands]).toEqual([0, []]);
    expect(Object.keys(outputs)).toEqual(Object.keys(METADATA.outputs));
    expect(JSON.parse(outputs.json)).toMatchObject({ ok: true, tests: { command: "npm test" }, pr: { number: 1 } });
    expect(summary).toMatch(/✅ ship-check on #1: ok.*npm test<\/code> passed.*Mesh the gears.*1 of 1 check passed/s);
  });

  test("fails with a failed test's last lines, and does not call the PR ready", async () => {
    const { step, pr } = await checking("failing");
    const { code, log, summary, commands } = await step(pullRequest(pr), {}, { job: ownJob(pr) });
    expect(code).toBe(1);
    for (const text of [log, summary, commands.at(-1).message]) expect(text).toContain("expected a ratio of 3, got 20");
    expect(summary).not.toContain("jouet pr land");
  });

  test.each([2, 10, 20])("tests that exit %i have failed, whatever that code means to a routine", async (exit) => {
    const { step, workspace } = await runner();
    write(join(workspace, "package.json"), { scripts: { test: `exit ${exit}` } });
    const { code, outputs, summary } = await step({ name: "release" }, { "ok-exit-codes": "0 10 20" });
    expect([code, outputs["exit-code"], outputs.status]).toEqual([1, `${exit}`, "failed"]);
    expect(summary).toContain("❌ ship-check: failed");
  });

  test("shows each check, the threads and the next command, and fails for them only as a gate", async () => {
    const { step, pr } = await checking("passing");
    const lint = pr.check("lint", "failure");
    const thread = pr.thread({ path: "src/gear.ts", line: 41, author: "mona", body: "This divides by zero" });
    pr.thread({ body: "Settled", resolved: true });
    const { code, outputs, summary, commands } = await step(pullRequest(pr));
    expect([code, outputs.status]).toEqual([0, "waiting"]);
    expect(summary).toContain("Next: <code>jouet wait ci acme/widgets#1</code>");
    expect(summary).toContain(`❌ failure</td><td><a href="${lint.url}">lint</a>`);
    expect(summary).toContain(
      `#discussion_r${thread.commentId}">src/gear.ts:41</a></td><td>mona</td><td>This divides by zero`,
    );
    expect(summary).not.toContain("Settled");
    expect(commands).toMatchObject([
      { name: "warning", title: "acme/widgets#1", message: expect.stringContaining("1 failing: lint") },
      { name: "warning", file: "src/gear.ts", line: "41", message: expect.stringContaining("This divides by zero") },
    ]);
    expect((await step(pullRequest(pr), { "ok-exit-codes": "0" })).code).toBe(1);
  });
});

describe("the summary", () => {
  test("shows the writes that were only previewed", async () => {
    const { step, publish, sim } = await runner();
    const body = `github.request("POST", "/repos/acme/widgets/issues", { title = "Oil the gears" })`;
    publish("file", routine(body, { capabilities: "github.write" }));
    const { code, outputs, summary, commands } = await step(SCHEDULE, { routine: "file" });
    expect([code, outputs.status]).toEqual([1, "precondition"]);
    for (const text of [summary, outputs.text])
      expect(text).toMatch(/without .*--yes.*POST \/repos\/acme\/widgets\/issues.*Oil the gears/s);
    expect(commands.at(-1)).toMatchObject({ name: "error", message: expect.stringContaining("again with --yes") });
    expect((await step(SCHEDULE, { routine: "file", args: "--yes --dry-run" })).code).toBe(0);
    expect(sim.writes).toEqual([]);
  });

  test("of a PR that land was not asked to land says so, and annotates nothing", async () => {
    const { step, greenPr } = await runner();
    const pr = greenPr();
    pr.check("lint", "failure");
    pr.thread();
    const { code, summary, commands } = await step(pullRequest(pr), { ...LAND, args: "--yes --label automerge" });
    expect([code, commands]).toEqual([0, []]);
    expect(summary).toContain("Skipped: it does not carry the label automerge");
    expect(summary).not.toContain("Next:");
  });
});

describe("the inputs", () => {
  const echoing = async () => {
    const { step, publish } = await runner();
    publish("echo", routine("return args", { usage: [`arg "[words]..."`] }));
    return (inputs) => step(SCHEDULE, { routine: "echo", ...inputs });
  };

  test("args are split as a shell would, and never expanded", async () => {
    const echo = await echoing();
    const { outputs } = await echo({
      args: `#12 'two  words' "a \\"b\\"" $HOME \`id\` $(id) *;x a\\ b '' \\\n  next\r\nline`,
    });
    const words = ["#12", "two  words", `a "b"`, "$HOME", "`id`", "$(id)", "*;x", "a b", "", "next", "line"];
    expect(JSON.parse(outputs.json)).toEqual({ words });
  });

  test.each([
    [{ args: "it's" }, "the input args has a ' that is never closed"],
    [{ args: "--bogus" }, "--bogus"],
    [{ "ok-exit-codes": "0 waiting" }, "the input ok-exit-codes takes numbers, not `waiting`"],
  ])("%o fails with one message, and the outputs say so", async (inputs, message) => {
    const { code, outputs, commands } = await (await echoing())(inputs);
    expect([code, outputs["exit-code"], outputs.status]).toEqual([1, "2", "usage"]);
    expect(commands).toMatchObject([{ name: "error", message: expect.stringContaining(message) }]);
  });

  test("an empty token, as from a secret that is not set, is named", async () => {
    const { step, greenPr, sim } = await runner();
    const { code, log } = await step(pullRequest(greenPr()), { ...LAND, token: "" });
    expect([code, log, sim.requests]).toEqual([1, expect.stringContaining("set the input token"), []]);
  });
});

describe("other people's text", () => {
  const INLINE = '`id` $(id) "q" <img src=x onerror=alert(1)> </td></pre> ##[error]a \x1b[31m\x07\u202e%0A';
  const LINES = `${INLINE}\n\n::add-mask::a\r::error::b\nEOF\n\n# Heading\nstatus=ok\nstatus<<EOF\n[link](javascript:alert(1))\x1b[`;
  const PATH = "a,line=9::b/<i>\n::error::c.ts";
  const TAGS = /^(h[234]|p|a|br|code|pre|strong|em|details|summary|table|tr|th|td)$/;

  const expectInert = ({ stdout, summary, outputs, commands }, annotations) => {
    expect(commands.map(({ name }) => name)).toEqual(annotations);
    expect(Object.keys(outputs)).toEqual(Object.keys(METADATA.outputs));
    for (const control of ["\x1b", "\x07", "\r", "\u202e"])
      expect(stdout + summary + outputs.text).not.toContain(control);
    // Markdown leaves a block of HTML alone up to its first blank line.
    for (const block of summary.trim().split("\n\n")) {
      expect(block).toMatch(/^<(h[234]|p|pre|details|table)\b[^\n]*>$/);
      const tags = [...block.matchAll(/<(\/?)([^\s>]*)/g)].map(([, closes, name]) => ({ closes, name }));
      expect(tags.filter(({ name }) => !TAGS.test(name))).toEqual([]);
      const names = (closes) =>
        tags.flatMap((tag) => (tag.closes === closes && tag.name !== "br" ? tag.name : [])).sort();
      expect(names("/")).toEqual(names(""));
    }
    expect(summary).not.toMatch(/href="(?!https?:)/);
  };

  const hostile = async () => {
    const made = await runner();
    const pr = made.repo.openPr({ title: `${INLINE}\x1b[`, body: LINES, base: "x;touch$IFS'y'", head: "a;b`c`" });
    pr.status(`${INLINE}\x1b[`, "failure", { targetUrl: "javascript:alert(1)" });
    pr.thread({ path: PATH, body: LINES });
    return { ...made, pr };
  };

  test("stays text in sweep's log, annotations, summary and outputs", async () => {
    const { step, pr } = await hostile();
    const result = await step(pullRequest(pr), { routine: "sweep" });
    expectInert(result, ["warning"]);
    expect(result.log).toContain("::error::c.ts");
    expect(result.commands[0]).toMatchObject({ file: PATH, line: "1" });
  });

  test("stays text in a verdict, whose next command is quoted", async () => {
    const { step, pr } = await hostile();
    pr.conflicting = true;
    const result = await step(pullRequest(pr), { routine: "pr-next" });
    expectInert(result, ["warning", "warning", "error"]);
    expect(result.outputs.text).toContain(`git fetch origin 'x;touch$IFS'\\''y'\\''' && `);
    expect(result.summary).toContain("`id` $(id) &quot;q&quot; &lt;img src=x");
    expect(JSON.parse(result.outputs.json).prs[0].title).toBe(pr.title);
  });

  test("stays text when a routine prints it, previews it or fails with it", async () => {
    const { step, publish } = await runner();
    const body = `local text = joue.event.payload.issue.body
      print(text)
      github.request("POST", "/repos/acme/widgets/issues", { body = text })
      joue.fail(joue.exit.failed, text, text)`;
    publish("repeat", routine(body, { capabilities: "github.write" }));
    const result = await step({ name: "issues", payload: { issue: { body: LINES } } }, { routine: "repeat" });
    expectInert(result, ["error"]);
    expect(result.outputs.status).not.toBe("ok");
    expect(result.outputs.text).toContain("\nEOF\n\n# Heading\nstatus=ok\n");
  });

  test("stays text when a failing test prints it", async () => {
    const { step, workspace } = await runner();
    write(join(workspace, "package.json"), { scripts: { test: "node fail.cjs" } });
    write(join(workspace, "fail.cjs"), `console.error(${JSON.stringify(LINES)}); process.exit(1)`);
    const result = await step({ name: "release" });
    expectInert(result, ["error"]);
    expect(result.log).toContain("::error::b");
  });
});

describe("the runner's limits", () => {
  const expectWithin = ({ outputs, summary, commands }) => {
    expect(Buffer.byteLength(Object.values(outputs).join(""), "utf16le")).toBeLessThan(1_000_000);
    expect(Buffer.byteLength(summary)).toBeLessThan(1024 * 1024);
    expect(commands.filter(({ name }) => name === "warning").length).toBeLessThanOrEqual(10);
    for (const { message } of commands) expect(message.length).toBeLessThanOrEqual(4096);
    expect(JSON.parse(outputs.json)).toBeTypeOf("object");
  };

  test("hold for 1,000 checks and 300 threads, with the failures listed first", async () => {
    const { step, repo } = await runner();
    const pr = repo.openPr();
    for (let at = 0; at < 1000; at++) pr.check(`${at} ${"齒<".repeat(120)}`, at < 500 ? "success" : "failure");
    for (let at = 0; at < 300; at++) pr.thread({ body: "🙂&".repeat(3000) });
    const result = await step(pullRequest(pr), { routine: "pr-next" });
    expectWithin(result);
    expect(result.summary).toMatch(/500 of 1000 checks passed.*❌ failure.*and 800 more.*300 unresolved threads/s);
    expect(result.summary).not.toContain("✅ success");
    expect(result.commands.at(-1).message).toContain("pr-next exited 10");
  });

  test("hold for a routine that prints and returns megabytes, and what was cut says so", async () => {
    const { step, publish } = await runner();
    publish("flood", routine(`local text = string.rep("🙂<", 400000)\nprint(text)\nreturn { text = text }`));
    const result = await step(SCHEDULE, { routine: "flood" });
    expectWithin(result);
    expect(result.outputs.text).toMatch(/\.\.\.$/);
    expect(JSON.parse(result.outputs.json).error.message).toContain("larger than an output can be");
  });
});

test("ship-check with no checkout says that one is needed", async () => {
  const { step, greenPr } = await runner();
  const { outputs, summary } = await step(pullRequest(greenPr()));
  expect(outputs.status).toBe("not_found");
  expect(summary).toContain("actions/checkout");
});
