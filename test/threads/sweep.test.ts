import { expect, test } from "vitest";
import { routine, TOKEN } from "../support/cli.ts";
import { checkOut, REF, userWithPr } from "./setup.ts";

test("of 130 threads, the one unresolved is found on the second page, at the line it was written on", async () => {
  const { joue, sim, pr } = await userWithPr();
  for (let n = 1; n <= 130; n++) {
    pr.thread({ id: 5_000_000_000 + n, line: n, body: `Point ${n}`, resolved: n !== 121, outdated: n === 121 });
  }
  expect(await joue("sweep", REF)).toMatchObject({
    code: 0,
    stdout: `1 unresolved thread on ${REF}\n5000000121  src/main.ts:121  reviewer: Point 121\n`,
  });
  expect(sim.requests).toHaveLength(2);
  expect(sim.writes).toEqual([]);
  expect((await joue("sweep", REF, "--json")).stdout).toBe(
    `{"pr":"${REF}","threads":[{"id":5000000121,"place":"src/main.ts:121","author":"reviewer","outdated":true,"says":"Point 121"}]}\n`,
  );
});

test("deleted accounts and a deleted fork show as ghost", async () => {
  const { joue, jouet, pr } = await userWithPr({ author: null, fork: "gone/widgets" });
  pr.deleteFork();
  pr.thread({ id: 11, author: null, body: "Hm" }).reply("Yes", { by: null });
  pr.review("commented", { by: null, body: "Looked" });
  expect((await joue("sweep", REF)).stdout).toContain("11  src/main.ts:1  ghost: Hm");
  const { json } = await jouet("pr", "threads", REF, "--include-reviews", "--json");
  expect(json.threads.flatMap(({ comments }) => comments.map(({ author }) => author))).toEqual(Array(3).fill("ghost"));
});

test("a token that cannot read checks is enough", async () => {
  const { joue, sim, pr } = await userWithPr();
  const permissions = { checks: "none", statuses: "none", actions: "none", contents: "read", pull_requests: "read" };
  sim.token(TOKEN, { kind: "installation", permissions });
  pr.check("test", "failure");
  pr.thread();
  expect(await joue("sweep", REF)).toMatchObject({ code: 0, stdout: expect.stringContaining("1 unresolved thread") });
  expect(sim.requests).toHaveLength(1);
  expect(sim.sent({ body: /check|status/i })).toEqual([]);
});

test("a token that cannot read PRs is told the permission", async () => {
  const { joue, sim } = await userWithPr();
  sim.token(TOKEN, { kind: "installation", permissions: { pull_requests: "none" } });
  expect(await joue("sweep", REF)).toMatchObject({ code: 5, stderr: expect.stringContaining("`pull-requests: read`") });
});

test("a long first line is cut by characters, and a bot's markup is passed over", async () => {
  const { joue, pr } = await userWithPr();
  pr.thread({ body: "é".repeat(100) });
  pr.thread({ body: "😀".repeat(101) });
  pr.thread({ author: "lint[bot]", body: "<!-- x -->\n![P1](https://img.shields.io/badge/P1)\nLeak" });
  expect((await joue("sweep", REF, "--json")).json.threads).toMatchObject([
    { says: "é".repeat(100) },
    { says: `${"😀".repeat(97)}...` },
    { says: "Leak", author: "lint[bot]" },
  ]);
});

test("with no PR named, it is the checked-out branch's", async () => {
  const me = await userWithPr();
  checkOut(me)();
  expect((await me.joue("sweep", "--json")).json).toEqual({ pr: REF, threads: [] });
});

test.each([
  [["8", "--repo", "acme/widgets"], 3, "no PR for acme/widgets#8"],
  [["springs", "--repo", "acme/widgets"], 3, "no PR for acme/widgets:springs"],
  [["acme/nothing#7"], 3, "no PR for acme/nothing#7"],
  [["7"], 2, "`7` names no repository"],
])("sweep %j finds no PR", async (args, code, message) => {
  const { joue } = await userWithPr();
  expect(await joue("sweep", ...args)).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
});

test("its own examples pass", async () => {
  const { joue, sim } = await userWithPr();
  expect(await joue("test", "sweep")).toMatchObject({ code: 0, stdout: expect.stringContaining("all passed") });
  expect(sim.requests).toEqual([]);
});

test.each([
  `{ repo = "acme/widgets", number = 7 }`,
  `"https://github.com/acme/widgets/pull/7/files"`,
  `7, { repo = "acme/widgets" }`,
])("a routine that calls github.threads(%s) gets resolved threads too, as they were written", async (args) => {
  const { joue, save, pr } = await userWithPr();
  const body = "<!-- x -->\r\nLeak";
  pr.thread({ id: 11, body, resolved: true });
  save("look", routine(`return github.threads(${args})`, { capabilities: "github.read" }));
  expect((await joue("look", "--json")).json).toMatchObject({
    repo: "acme/widgets",
    number: 7,
    threads: [{ id: 11, resolved: true, summary: "Leak", comments: [{ body }] }],
  });
});
