import { describe, expect, test } from "vitest";
import { Commit } from "../../fixtures/github/model/commit.ts";
import { expectStuck, withGreenPr, withPr } from "./setup.ts";

const LINES = Array.from({ length: 30 }, (_, at) => (at % 3 === 0 ? `section ${at}` : ""));
/** The file with these lines put before the ones that they are keyed by. */
const textWith = (added) => `${LINES.flatMap((line, at) => (added[at] ? [added[at], line] : line)).join("\n")}\n`;

const TOKENS = {
  person: { login: "maintainer" },
  workflow: { login: "github-actions[bot]", kind: "installation" },
  app: { login: "jouet[bot]", kind: "installation" },
};

const BUMP = "Bump cog from 1.0.0 to 1.0.1";
const KINDS = {
  "a labelled fork's PR": { options: { fork: "mallory/widgets" }, flags: ["--label", "go"], held: "approval_stale" },
  "a Dependabot PR": {
    options: {
      author: "dependabot[bot]",
      signedByGitHub: true,
      title: BUMP,
      message: `${BUMP}\n\n---\nupdated-dependencies:\n- dependency-name: cog\n  update-type: version-update:semver-patch\n...`,
    },
    flags: ["--update-type", "patch"],
    held: "foreign_commit",
  },
};

/** PR #2 is behind its base, and both have changed one file. */
const withPrBehind = async ({ options, flags }) => {
  const given = withPr();
  const { repo, sim, pass, jouet } = given;
  for (const [name, token] of Object.entries(TOKENS)) sim.token(name, token);
  repo.writeFile("shared.txt", textWith({}));
  const pr = repo.openPr({ ...options, files: { "shared.txt": textWith({ 20: "ours" }), "own.txt": "new\n" } });
  pr.check("test");
  await pass(5);
  pr.label("go");
  await pass(5);
  repo.commit({ files: { "shared.txt": textWith({ 2: "theirs", 18: "theirs too" }), "other.txt": "other\n" } });
  repo.protect("main", { checks: ["test"], strict: true });
  const land = (token, ...words) =>
    jouet("pr land", 2, "--yes", "--update", "--timeout", "5s", ...flags, ...words, { token });

  /** Pushes what looks like an update in every way but for these files. */
  const forge = (by, files, parents = [pr.headCommit, pr.baseCommit]) => {
    const merged = { "shared.txt": textWith({ 2: "theirs", 18: "theirs too", 20: "ours" }), "other.txt": "other\n" };
    const message = `Merge branch 'main' into ${pr.head}`;
    const author = by.endsWith("[bot]") ? by : "jouet[bot]";
    const commit = new Commit(repo, parents, { message, author, signedByGitHub: true, files: { ...merged, ...files } });
    pr.origin.repo.moveBranch(pr.head, commit, { by });
    pr.check("test");
  };
  return { ...given, pr, land, forge };
};

describe.each(Object.entries(KINDS))("%s", (_, kind) => {
  const pairs = Object.keys(TOKENS).flatMap((first) => Object.keys(TOKENS).map((later) => [first, later]));

  test.each(pairs)("that a %s updated twice is landed later by a %s", async (first, later) => {
    const { pr, repo, land } = await withPrBehind(kind);
    expect((await land(first)).json.result).toBe("timeout");
    repo.commit({ files: ["more.txt"] });
    expect((await land(later)).json.result).toBe("timeout");
    pr.check("test");
    expect((await land(later)).json.result).toBe("merged");
    expect(repo.branch("main").tree.get("shared.txt")).toBe(textWith({ 2: "theirs", 18: "theirs too", 20: "ours" }));
  });

  test.each([
    ["adds a file", { "evil.txt": "evil\n" }],
    ["changes the PR's file", { "own.txt": "evil\n" }],
    [
      "adds a line to the file that both changed",
      { "shared.txt": textWith({ 2: "theirs", 9: "evil", 18: "theirs too", 20: "ours" }) },
    ],
    ["undoes the base's change", { "shared.txt": textWith({ 20: "ours" }) }],
    ["drops the PR's own line", { "shared.txt": textWith({ 2: "theirs", 18: "theirs too" }) }],
    ["drops the base's file", { "other.txt": null }],
  ])("is held after a merge in our name that %s", async (_, files) => {
    const { sim, land, forge } = await withPrBehind(kind);
    forge("github-actions[bot]", files);
    expectStuck(await land("workflow"), kind.held);
    expect(sim.writes).toEqual([]);
  });

  test("lands after an update from a base that has made part of its change too", async () => {
    const { pr, repo, land } = await withPrBehind(kind);
    const text = textWith({ 2: "theirs", 18: "theirs too", 20: "ours" });
    repo.commit({ files: { "shared.txt": text } });
    expect((await land("app")).json.result).toBe("timeout");
    pr.check("test");
    expect((await land("workflow")).json.result).toBe("merged");
  });

  test("is held after a merge of something other than the base", async () => {
    const { pr, repo, land, forge } = await withPrBehind(kind);
    const evil = new Commit(repo, [pr.baseCommit], { files: { "evil.txt": "evil\n" } });
    forge("github-actions[bot]", { "evil.txt": "evil\n" }, [pr.headCommit, evil]);
    expectStuck(await land("workflow"), kind.held);
  });
});

describe("in a fork", () => {
  const kind = KINDS["a labelled fork's PR"];

  test("the forgery of these tests passes when it hides nothing", async () => {
    const { land, forge } = await withPrBehind(kind);
    forge("github-actions[bot]", {});
    expect((await land("workflow")).json.result).toBe("merged");
  });

  test("an update may not move the PR's lines", async () => {
    const { land, forge } = await withPrBehind(kind);
    forge("github-actions[bot]", { "shared.txt": textWith({ 2: "theirs", 18: "theirs too", 26: "ours" }) });
    expectStuck(await land("workflow"), "approval_stale");
  });

  test("its owner's push is never an update, whatever name is on it", async () => {
    const { land, forge } = await withPrBehind(kind);
    forge("mallory", {});
    expectStuck(await land("app"), "approval_stale", { reason: "mallory" });
  });

  test("an update that a maintainer's force push has replaced voids nothing", async () => {
    const { pr, land } = await withPrBehind(kind);
    await land("app");
    pr.push({ by: "maintainer", force: true });
    pr.check("test");
    expect((await land("app")).json.result).toBe("merged");
  });

  test("a maintainer's own run lands its update though it cannot see the fork's pushes", async () => {
    const { pr, sim, land, at } = await withPrBehind({ ...kind, flags: [] });
    sim.fault({ when: { path: "/activity" }, times: Infinity, respond: { status: 404 } });
    at(2, () => pr.check("test"));
    expect((await land("person")).json.result).toBe("merged");
  });

  test("a stranger's push under an update still counts", async () => {
    const { pr, land } = await withPrBehind(kind);
    pr.push({ files: ["evil.txt"] });
    pr.updateBranch({ by: "jouet[bot]" });
    pr.check("test");
    expectStuck(await land("app"), "approval_stale", { reason: "mallory" });
  });
});

test.each(Object.entries(KINDS))(
  "where GitHub shows no comparison, %s lands only if no stranger can push",
  async (_, kind) => {
    const { pr, sim, land } = await withPrBehind(kind);
    pr.updateBranch({ by: "jouet[bot]" });
    pr.check("test");
    sim.fault({ when: { path: /\/compare\// }, times: Infinity, respond: { status: 422 } });
    await land("app");
    expect(pr.state).toBe(pr.isFork ? "open" : "merged");
  },
);

test("--sha also names what an earlier run's update made of it, and nothing else", async () => {
  for (const isPushedTo of [false, true]) {
    const { pr, land } = await withPrBehind({ options: {}, flags: [] });
    const { sha } = pr;
    await land("app", "--sha", sha);
    if (isPushedTo) pr.push();
    pr.check("test");
    const { json } = await land("person", "--sha", sha);
    expect(json.next?.action ?? json.result).toBe(isPushedTo ? "head_moved" : "merged");
  }
});

test("ten fork PRs that each need an update all land, one run after another", async () => {
  const { sim, repo, joue, pass, pr: first } = withGreenPr({ fork: "mallory/widgets" });
  repo.protect("main", { checks: ["test"], strict: true });
  sim.token("app", TOKENS.app);
  const prs = [first, ...Array.from({ length: 9 }, () => repo.openPr({ fork: "mallory/widgets" }))];
  await pass(5);
  for (const pr of prs) pr.label("go");
  for (let round = 0; round < 10; round++) {
    for (const pr of repo.openPrs) pr.check("test");
    await joue("land", "--all", "--label", "go", "--update", "--yes", "--timeout", "1s", { token: "app" });
  }
  expect(sim.merges).toHaveLength(10);
});
