import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.ts";
import { expectMerged, expectStuck, withGreenPr, withPr } from "./setup.ts";

const MONA = "Signed-off-by: Mona <mona@example.com>";
const ALICE = "Co-authored-by: Alice <alice@example.com>";

/** Lands a PR with these further commits. Gives what was sent, and the message that reached main. */
const landed = async ({ commits = [], ...options }, ...flags) => {
  const { pr, sim, repo, land } = withPr({ title: "Add gears", author: "mona", ...options });
  for (const commit of commits) pr.push(commit);
  pr.check("test");
  expectMerged(await land(...flags), sim, pr);
  const [{ title, message }] = sim.merges;
  return { title, message, onMain: repo.branch("main").message };
};

const described = (options) => landed(options, "--message", "description");

const trailersByGit = (input) =>
  execFileSync("git", ["interpret-trailers", "--parse"], { input: `${input}\n`, cwd: tmpdir(), encoding: "utf8" })
    .split("\n")
    .filter(Boolean);

describe("without --message", () => {
  const options = { body: "- [x] Mentions `[skip ci]`", message: `Oil it\n\nBREAKING CHANGE: no v1\n\n${MONA}` };

  test.each(["squash", "merge", "rebase"])("a %s sends no title and no message", async (method) => {
    expect(await landed(options, "--method", method)).toMatchObject({ title: undefined, message: undefined });
  });

  test("the commit's footers reach main, and the description does not", async () => {
    expect((await landed(options)).onMain).toBe(`Oil it (#1)\n\nBREAKING CHANGE: no v1\n\n${MONA}`);
  });
});

test.each([
  [[], undefined, undefined],
  [["--message", "title"], "Add gears (#1)", ""],
  [["--message", "description"], "Add gears (#1)", "They turn."],
])("the merge of a native stack follows %j too", async (flags, title, message) => {
  const { pr, sim, repo, land } = withPr({ title: "Add gears", body: "They turn." });
  repo.stack([pr, repo.openPr({ base: pr.head })]);
  pr.check("test");
  expectMerged(await land(...flags), sim, pr);
  expect(sim.merges).toMatchObject([{ via: "async", title, message }]);
});

test("--message title makes a commit of one line", async () => {
  const options = { title: "Add gears [CI SKIP]", body: "They turn.", message: `Oil it\n\n${MONA}` };
  expect((await landed(options, "--message", "title")).onMain).toBe("Add gears (CI SKIP) (#1)");
});

test("--message writes a merge commit too, and leaves the commits' footers in the commits", async () => {
  const options = { body: "They turn.", message: `Oil it\n\nBREAKING CHANGE: no v1\n\n${MONA}` };
  const { onMain } = await landed(options, "--method", "merge", "--message", "description");
  expect(onMain).toBe("Add gears (#1)\n\nThey turn.");
});

test("--message with --method rebase is a usage error", async () => {
  const { sim, land } = withGreenPr();
  const run = await land("--method", "rebase", "--message", "title");
  expect(run).toMatchObject({ code: 2, text: expect.stringContaining("--message does not go with --method rebase") });
  expect(sim.writes).toEqual([]);
});

test("--message holds a PR that a merge queue would give another message", async () => {
  const { sim, repo, land } = withGreenPr();
  repo.ruleset("main", { mergeQueue: true });
  expectStuck(await land("--message", "description"), "message_not_allowed", { reason: "merge queue of main" });
  expect(sim.writes).toEqual([]);
  expect((await land()).json.result).toBe("queued");
});

describe("--message description", () => {
  test.each([
    ["a hint", "\uFEFF<!-- Say why -->\r\nThey turn.\r\n\r\nCloses #9\r\n", "They turn.\n\nCloses #9"],
    ["a hint with paragraphs and code", "One\n\n<!--\nSay\n\n```\nwhy\n-->\n\nTwo", "One\n\nTwo"],
    [
      "hints within lines",
      "- One <!-- a -->\n> T<!-- b -->wo\n\n| a |\n|---|\n| <!-- c --> |",
      "- One\n> Two\n\n| a |\n|---|\n|  |",
    ],
    ["a hint inside HTML", "<details>\n<!-- a -->\nOne\n</details>", "<details>\nOne\n</details>"],
    ["an unclosed hint", "One\n\n<!-- a\n\nTwo", "One"],
    ["a hint that is also in code", "`<!-- a -->` and <!-- a -->so on", "`<!-- a -->` and so on"],
    ["a hint between code spans", "`<!--` one <!-- a -->`-->`", "`<!--` one `-->`"],
    ["a description of hints alone", "<!-- a -->\n\n<!-- b -->", ""],
  ])("removes %s", async (_, body, message) => {
    expect(await described({ body })).toMatchObject({ title: "Add gears (#1)", message });
  });

  test.each([
    ["a comment in a fence", "```html\n<!-- a -->\n\n\n<p>\n```"],
    ["a comment in a list's fence", "- One\n\n  ~~~\n  <!-- a -->\n  ~~~"],
    ["a comment in indented code", "    <!-- a -->\n\nOne"],
    ["an escaped comment", "One \\<!-- a --> two"],
    ["an opener in a sentence", "It starts with <!-- and goes on.\n\nTwo"],
    ["the author's breaking change", "Use `<details>`.\n\nBREAKING CHANGE: no v1"],
    ["a sentence with a colon", "It was slow.\nNow: it is not."],
  ])("keeps %s", async (_, body) => {
    expect((await described({ body })).message).toBe(body);
  });

  test.each(["skip ci", "ci skip", "no ci", "skip actions", "actions skip", "Skip CI"])(
    "defuses [%s]",
    async (words) => {
      const { onMain } = await described({
        title: `Explain [${words}]`,
        body: `\`[${words}]\` or [<!-- -->${words}]`,
        message: `Oil it\n\nBREAKING CHANGE: no [${words}]`,
      });
      expect(onMain).toBe(`Explain (${words}) (#1)\n\n\`(${words})\` or (${words})\n\nBREAKING CHANGE: no (${words})`);
    },
  );

  test.each([
    ["One\n\n\nskip-checks: true", "One"],
    ["One\n\n\nSkip-Checks:true", "One\n\n\nSkip Checks:true"],
    [`One\n\n\n${MONA}\nSKIP-CHECKS: true`, `One\n\n${MONA}`],
  ])("defuses the trailer in %j", async (body, message) => {
    expect((await described({ body })).message).toBe(message);
  });

  test.each([
    ["mona", "<details>\n<summary>Notes</summary>\n\nBREAKING CHANGE: no v1\n</details>"],
    ["mona", "> BREAKING CHANGE: no v1"],
    ["mona", "```\nBREAKING-CHANGE: no v1\n```"],
    ["renovate[bot]", "### Release Notes\n\n* Breaking changes in it: no v1\n\nBREAKING CHANGE: no v1"],
  ])("does not pass off a breaking change that %s quotes: %j", async (author, body) => {
    const { message } = await described({ author, body });
    expect(message).toContain("quoted breaking change: no v1");
    expect(message).not.toMatch(/(?<!quoted )breaking[ -]change/i);
  });

  test("carries each of the commits' breaking changes once", async () => {
    const { message } = await described({
      body: "One\n\nBREAKING CHANGE: no v1",
      message: "Drop v1\n\nBREAKING CHANGE: no v1",
      commits: Array(2).fill({
        message: `Drop v2\r\n\r\nIt is old.\r\n\r\nBREAKING CHANGE: no v2,\r\nso use v3\r\n${MONA}`,
      }),
    });
    expect(message).toBe(`One\n\nBREAKING CHANGE: no v1\n\nBREAKING CHANGE: no v2,\nso use v3\n\n${MONA}`);
  });

  test("credits the other authors, but no bot", async () => {
    const { message } = await described({ commits: ["alice", "alice", "lint[bot]"].map((author) => ({ author })) });
    expect(message).toMatch(/^Co-authored-by: alice <.+>$/);
  });

  for (const [name, body, own] of [
    ["prose", "They turn.", []],
    ["nothing", "", []],
    [
      "closing trailers",
      "One\r\n\r\nRefs: #9\r\nSee-also: a\r\n  and b\r\n\r\n<!-- a -->",
      ["Refs: #9", "See-also: a and b"],
    ],
    ["trailers in two paragraphs", "One\n\nRefs: #9\n\nFixes: #8", ["Refs: #9", "Fixes: #8"]],
    ["footers that git does not know", "One\n\nRefs: #9\nCloses #8\nBREAKING CHANGE: no v1", ["Refs: #9"]],
    ["a sign-off above a checklist", `One\n${MONA}\n\n- [x] Tests`, []],
    ["a quoted sign-off", "```\nSigned-off-by: Other <other@example.com>\n```", []],
    ["rules and a diff", "One\n\n---\n\n```diff\n--- a/gear\n```", []],
  ]) {
    needs("git")(`git reads every trailer after ${name}`, async () => {
      const { onMain } = await described({
        body,
        message: `Oil it\n\nChange-Id: I1\n${MONA}\n${ALICE}`,
        commits: [{ message: `Wipe it\n\n${MONA}\nco-authored-by: A. <Alice@example.com>` }],
      });
      expect(trailersByGit(onMain)).toEqual([...own, MONA, ALICE]);
      expect(onMain.split(MONA)).toHaveLength(2);
    });
  }

  test.each([">", "- ", "[a](", "a <!--"])("takes the longest description, made of %j", async (piece) => {
    const body = piece.repeat(65_536 / piece.length).trimEnd();
    expect((await described({ body })).message).toBe(body);
  });
});
