import { describe, expect, test } from "vitest";
import { REF, userWithPr } from "./setup.ts";

const HOUR = 3_600_000;
const hoursAgo = (hours) => Math.floor((Date.now() - hours * HOUR) / 1000) * 1000;
const written = (comment, hours) => Object.assign(comment, { createdAt: hoursAgo(hours) });

const setUp = async (options) => {
  const me = await userWithPr(options);
  const list = (...args) => me.jouet("pr", "threads", REF, ...args);
  const ids = async (...args) => (await list("--json", ...args)).json.threads.map(({ id }) => id);
  return { ...me, list, ids };
};

test("unresolved threads are listed with their replies, from one request", async () => {
  const { list, pr, sim } = await setUp();
  const thread = pr.thread({
    id: 11,
    path: "src/gear.ts",
    line: 41,
    author: "mona",
    body: "Zero?\n\nA blank has none.",
  });
  written(thread.comments[0], 3.5);
  written(thread.reply("Right.\nFixing.", { by: "hubot" }), 2.5);
  pr.thread({ id: 12, resolved: true, outdated: true });
  written(pr.thread({ id: 13, line: 8, outdated: true, body: "Leak" }).comments[0], 50);
  expect((await list()).stdout.split("\n")).toEqual([
    `${REF}  2 unresolved of 3 threads (1 outdated)`,
    "",
    "[11] src/gear.ts:41  mona  3h ago",
    "  Zero?",
    "",
    "  A blank has none.",
    "  > hubot (2h ago): Right.",
    "    Fixing.",
    "",
    "[13] src/main.ts:8  reviewer  2d ago  (outdated)",
    "  Leak",
    "",
  ]);
  expect(sim.requests.map(({ json }) => JSON.stringify(json.variables))).toEqual([
    '{"o":"acme","r":"widgets","n":7,"extra":false}',
  ]);
});

test("the document has its keys in order, and none that is empty", async () => {
  const { list, pr } = await setUp();
  const body = "<!-- x -->Try\n```suggestion\na\n```";
  const thread = pr.thread({ id: 11, line: 5, startLine: 3, side: "left", author: "lint[bot]", body });
  const [comment] = thread.comments;
  comment.createdAt = Date.parse("2026-03-02T09:00:00Z");
  const expected = {
    repo: "acme/widgets",
    pr: 7,
    counts: { unresolved: 1, resolved: 0, outdated: 0 },
    threads: [
      {
        ...{ id: 11, node_id: thread.nodeId, kind: "thread", path: "src/main.ts", line: 5, start_line: 3 },
        ...{ original_line: 5, side: "left", author: "lint[bot]", is_bot: true, url: comment.url },
        comments: [
          { id: 11, author: "lint[bot]", created_at: "2026-03-02T09:00:00Z", body: body.slice(10), suggestion: "a" },
        ],
      },
    ],
  };
  expect((await list("--json")).stdout).toBe(`${JSON.stringify(expected)}\n`);
  expect((await list("--json", "--full")).json.threads[0].comments[0].body).toBe(body);
});

test("a thread, the reviews and the conversation are each read past their first page", async () => {
  const { list, pr } = await setUp();
  const thread = pr.thread();
  for (let n = 0; n < 205; n++) {
    thread.reply(`Reply ${n}`);
    pr.review("commented", { body: `Review ${n}` });
    pr.comment(`Comment ${n}`);
  }
  const { threads } = (await list("--include-reviews", "--json")).json;
  expect(threads[0].comments).toHaveLength(206);
  expect(threads).toHaveLength(1 + 2 * 205);
});

test("a second page that cannot be read fails the listing, and does not shorten it", async () => {
  const { list, pr, sim } = await setUp();
  for (let n = 0; n < 101; n++) pr.thread({ resolved: n < 100 });
  sim.fault({ when: { body: '"c":' }, respond: { status: 200, body: { data: { node: null } } } });
  expect(await list()).toMatchObject({ code: 5, stdout: "" });
});

test("reviews and conversation comments follow the threads, oldest first, without the blank ones", async () => {
  const { list, pr } = await setUp();
  pr.thread({ resolved: true });
  written(pr.review("changes_requested", { body: "Not yet" }), 1);
  pr.review("approved");
  written(pr.comment("Thanks"), 2);
  const { code, json } = await list("--all", "--include-reviews", "--fail-if-unresolved", "--json");
  expect(json.threads).toMatchObject([
    { kind: "thread" },
    { kind: "comment" },
    { kind: "review", state: "changes_requested" },
  ]);
  expect(code).toBe(0);
});

describe("filters", () => {
  const withThreads = async () => {
    const me = await setUp();
    me.pr.thread({ id: 1, path: "src/a.ts", author: "Mona" });
    me.pr.thread({ id: 2, path: "src/[id]/b.ts", author: "lint[bot]", outdated: true });
    me.pr.thread({ id: 3, path: "srcs/.c.md", author: "ci-user" });
    me.pr.thread({ id: 4, path: "src/a.ts", author: "mona", resolved: true });
    return me;
  };

  test.each([
    ["--all", [1, 2, 3, 4]],
    ["--resolved", [4]],
    ["--outdated", [2]],
    ["--no-outdated", [1, 3]],
    ["--bots", [2]],
    ["--no-bots", [1, 3]],
    ["--author mona --author LINT", [1, 2]],
    ["--path src", [1, 2]],
    ["--path ./src/[id]/", [2]],
    ["--path src/*.ts", [1]],
    ["--path src/**/*.ts", [1, 2]],
    ["--path *.md --path b.ts", [2, 3]],
  ])("%s", async (flags, expected) => {
    const { ids } = await withThreads();
    expect(await ids(...flags.split(" "))).toEqual(expected);
  });

  test("users named in the config and in JOUET_BOTS are bots too", async () => {
    const { ids, configure } = await withThreads();
    configure('bots = ["CI-user"]');
    expect(await ids("--bots")).toEqual([2, 3]);
    expect(await ids("--bots", { env: { JOUET_BOTS: "x, mona" } })).toEqual([1, 2, 3]);
  });

  test("--fail-if-unresolved judges what is listed, while the counts cover everything", async () => {
    const { list } = await withThreads();
    expect((await list("--fail-if-unresolved")).code).toBe(1);
    expect(await list("--fail-if-unresolved", "--path", "docs", "--json")).toMatchObject({
      code: 0,
      json: { counts: { unresolved: 3, resolved: 1, outdated: 1 }, threads: [] },
    });
  });

  test.each([
    "--all --resolved",
    "--bots --no-bots",
    "--outdated --no-outdated",
    "--since 2y",
    "--since yesterday",
    "--since @abc",
    "--since 2026-02-30T00:00:00Z",
    "--context=-1",
  ])("%s is refused before GitHub is asked", async (flags) => {
    const { list, sim } = await setUp();
    expect((await list(...flags.split(" "))).code).toBe(2);
    expect(sim.requests).toEqual([]);
  });
});

describe("--since", () => {
  /** Threads from 9, 5 and 1 hours ago, and a commit made 7 hours ago that was pushed, under another, 3 hours ago. */
  const withHistory = async () => {
    const me = await setUp({ sha: "abcd0".padEnd(40, "0"), committedAt: hoursAgo(10) });
    for (const hours of [9, 5, 1]) written(me.pr.thread({ id: hours }).comments[0], hours);
    me.repo.activity.at(-1).at = hoursAgo(10);
    me.pr.push({ sha: "abcd1".padEnd(40, "1"), committedAt: hoursAgo(7) });
    me.repo.activity.pop();
    me.pr.push({ committedAt: hoursAgo(6) });
    me.repo.activity.at(-1).at = hoursAgo(3);
    return me;
  };

  test("a time or a duration keeps the threads with any comment since", async () => {
    const { ids, pr } = await withHistory();
    const time = new Date(pr.threads[1].comments[0].createdAt).toISOString();
    expect(await ids("--since", time)).toEqual([5, 1]);
    pr.threads[0].reply("Still?");
    expect(await ids("--since", "2h")).toEqual([9, 1]);
  });

  test("a commit stands for the push that brought it", async () => {
    const { ids } = await withHistory();
    expect(await ids("--since", "@ABCD1")).toEqual([1]);
  });

  test("a commit that was rebased away is found by its push", async () => {
    const { ids, pr } = await withHistory();
    const { sha } = pr;
    pr.push({ force: true });
    expect(await ids("--since", `@${sha}`)).toEqual([1]);
  });

  test("where the pushes cannot be read, a commit stands for its own time", async () => {
    const { ids, sim } = await withHistory();
    sim.fault({ when: { path: "/activity" }, respond: { status: 403 } });
    expect(await ids("--since", "@abcd1")).toEqual([5, 1]);
  });

  test("an unknown commit exits 3, and an ambiguous one 2", async () => {
    const { list } = await withHistory();
    expect(await list("--since", "@ffff0")).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("no commit ffff0"),
    });
    expect(await list("--since", "@abcd")).toMatchObject({ code: 2, stderr: expect.stringContaining("ambiguous") });
  });
});

test("--context shows the head's lines, or the merge base's for the old side, and reads each file once", async () => {
  const { list, repo, pr, sim } = await setUp();
  const path = "src/a b#.json";
  repo.writeFile(path, "old 1\nold 2\n");
  pr.updateBranch();
  pr.push({ files: { [path]: "[\r\n2,\r\n3,\r\n4\r\n]\r\n" } });
  repo.writeFile(path, "the base moved on\n");
  pr.thread({ path, line: 3, startLine: 2 });
  pr.thread({ path, line: 5 });
  pr.thread({ path, line: 1, side: "left" });
  pr.thread({ path, outdated: true });
  pr.thread({ path: "missing.ts" });
  expect((await list("--context", "1", "--json")).json.threads.map(({ context }) => context)).toEqual([
    { start: 1, lines: ["[", "2,", "3,", "4"] },
    { start: 4, lines: ["4", "]"] },
    { start: 1, lines: ["old 1", "old 2"] },
    undefined,
    undefined,
  ]);
  expect(sim.sent({ path: /\/contents\// })).toHaveLength(3);
  expect((await list("--context", "1")).stdout).toContain("    4 | 4\n  * 5 | ]\n  Please change this.");
});

test("a comment cannot drive the terminal", async () => {
  const { list, pr } = await setUp();
  pr.thread({ body: "\x1b[2Jgone\x07" });
  expect((await list()).stdout).toContain("\n  gone\n");
});
