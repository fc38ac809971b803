import { existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { PRIMITIVES } from "../../runtime/primitives/index.ts";
import { perform } from "../../runtime/primitives/perform.ts";
import { state } from "../../runtime/workspace/git/state.ts";
import { checkout } from "./checkout.ts";

const [readDiff, readLog, refs, rev] = ["git.diff", "git.log", "git.refs", "git.rev"].map((wanted) => {
  const primitive = PRIMITIVES.find(({ name }) => name === wanted);
  return (args, host) => perform(primitive, args, host);
});
const diff = (repo, args = {}) => readDiff({ staged: false, stat: false, paths: [], ...args }, repo.host());
const log = (repo, args = {}) => readLog({ max: 20, paths: [], ...args }, repo.host());

describe("git.state", () => {
  test("a repository with no commits has a branch, no head and no history", async () => {
    const repo = checkout();
    expect(await state({}, repo.host())).toStrictEqual({
      branch: "main",
      detached: false,
      dirty: false,
      changed: 0,
      untracked: 0,
      conflicted: 0,
      files: [],
    });
    expect([await log(repo), await refs({}, repo.host()), await diff(repo)]).toEqual([[], [], ""]);
    expect(await rev({ name: "HEAD" }, repo.host())).toBeUndefined();
  });

  test("lists changed files by their real names", async () => {
    const repo = checkout();
    const sha = repo.commit("start", { "old name.txt": "one\n", "café.txt": "two\n", gone: "three\n" });
    repo.git("mv", "old name.txt", "# new  näme.txt");
    repo.write({ "café.txt": "2\n", added: "four\n", "two\nlines": "" });
    repo.git("add", "added");
    rmSync(join(repo.root, "gone"));
    expect(await state({}, repo.host())).toMatchObject({
      head: sha.slice(0, 12),
      dirty: true,
      changed: 4,
      untracked: 1,
      files: [
        { path: "# new  näme.txt", from: "old name.txt", status: "renamed", staged: true, unstaged: false },
        { path: "added", status: "added", staged: true },
        { path: "café.txt", status: "modified", staged: false, unstaged: true },
        { path: "gone", status: "deleted" },
        { path: "two\nlines", status: "untracked" },
      ],
    });
  });

  test("a branch that diverged and then conflicts in a rebase", async () => {
    const repo = checkout();
    repo.commit("start", { "a b": "0\n" });
    repo.git("branch", "--track", "fix", "main");
    repo.commit("theirs", { "a b": "1\n" });
    repo.git("switch", "fix");
    repo.commit("ours", { "a b": "2\n" });
    repo.commit();
    expect(await state({}, repo.host())).toMatchObject({ branch: "fix", upstream: "main", ahead: 2, behind: 1 });
    expect(() => repo.git("rebase", "main")).toThrow();
    const during = await state({}, repo.host());
    expect(during).toMatchObject({ detached: true, changed: 0, conflicted: 1, files: [{ path: "a b" }] });
    expect(during).not.toHaveProperty("branch");
  });

  test("says so outside a repository, and refuses where there is no work tree", async () => {
    const repo = checkout({ init: false });
    await expect(state({}, repo.host())).rejects.toThrow("not a git repository");
    await expect(diff(repo, { paths: ["a", "b"] })).rejects.toThrow("not a git repository");
    await expect(state({}, repo.host({ workTree: undefined }))).rejects.toMatchObject({ exitCode: 4 });
  });
});

describe("git.diff", () => {
  test("gives the usual patch whatever the user's settings, for the index, a base or some paths", async () => {
    const repo = checkout();
    repo.git("config", "diff.noprefix", "true");
    repo.git("config", "color.ui", "always");
    repo.commit("start", { a: "1\n", b: "1\n" });
    repo.write({ a: "2\n", b: "2\n" });
    repo.git("add", "a");
    expect(await diff(repo)).toMatch(/^diff --git a\/b b\/b\n.*\n-1\n\+2\n$/s);
    const paths = async (args) => (await diff(repo, { stat: true, ...args })).map(({ path }) => path);
    expect(await paths({ staged: true })).toEqual(["a"]);
    expect(await paths({ base: "HEAD" })).toEqual(["a", "b"]);
    expect(await paths({ base: "HEAD", paths: ["b", "."] })).toEqual(["a", "b"]);
    expect(await paths({ base: "HEAD", paths: ["b"] })).toEqual(["b"]);
  });

  test.each(["true", "false"])("stat reads renames, odd names and binaries (core.quotePath %s)", async (quotePath) => {
    const repo = checkout();
    repo.git("config", "core.quotePath", quotePath);
    const renames = [
      ["plain", "other name"],
      ["src/old/a.ts", "src/new/a.ts"],
      ["lib/b.ts", "lib/deep/b.ts"],
      ["up/deep/c.ts", "up/c.ts"],
      ["one/d.ts", "two/d.ts"],
      ["{{slug}}/e.ts", "{{slug}}/f.ts"],
      ["docs/cafe.md", "docs/café.md"],
      ['say "é"\t.txt', "said.txt"],
    ];
    repo.commit("start", Object.fromEntries(renames.map(([from]) => [from, `${from}\n`])));
    for (const [from, path] of renames) {
      mkdirSync(dirname(join(repo.root, path)), { recursive: true });
      repo.git("mv", from, path);
    }
    repo.commit("move", { "a => b.txt": "1\n2\n", "logo.png": "\0\x01", "日本\\語": "1\n" });
    const stats = await diff(repo, { base: "HEAD~1", stat: true });
    const expected = [
      ...renames.map(([from, path]) => ({ path, from, added: 0, deleted: 0 })),
      { path: "a => b.txt", added: 2, deleted: 0 },
      { path: "logo.png", added: null, deleted: null },
      { path: "日本\\語", added: 1, deleted: 0 },
    ];
    const byPath = (a, b) => a.path.localeCompare(b.path);
    expect(stats.toSorted(byPath)).toEqual(expected.toSorted(byPath));
  });

  test("never shows a file outside the work tree", async () => {
    const repo = checkout();
    repo.commit("start", { a: "1\n", "--": "" });
    const outside = join(repo.base, "private");
    writeFileSync(outside, "secret\n");
    for (const args of [{ paths: ["a", outside] }, { paths: ["../private", "a"] }, { base: outside }]) {
      await expect(diff(repo, args)).rejects.toThrow("is outside the work tree");
    }
  });
});

describe("history", () => {
  test("git.log is newest first, and takes a range, a count and paths", async () => {
    const repo = checkout();
    const first = repo.commit("Première\n\nwith a body", { "a b": "" });
    const [second, third] = [repo.commit(), repo.commit()];
    const shas = async (args) => (await log(repo, args)).map(({ sha }) => sha);
    expect(await shas({})).toEqual([third, second, first]);
    expect(await shas({ max: 1 })).toEqual([third]);
    expect(await shas({ range: `${first}..HEAD`, max: 2 ** 40 })).toEqual([third, second]);
    expect(await log(repo, { paths: ["a b"] })).toEqual([
      { sha: first, author: "Zoë Ada", date: "2025-03-01T09:00:00+01:00", subject: "Première" },
    ]);
    await expect(log(repo, { range: "nope" })).rejects.toThrow("git log failed: bad revision 'nope'");
  });

  test("git.refs keeps an annotated tag's own SHA, and git.rev gives its commit", async () => {
    const repo = checkout();
    const sha = repo.commit();
    repo.git("tag", "-a", "v1", "-m", "v1");
    const tag = { name: "refs/tags/v1", sha: repo.git("rev-parse", "v1") };
    expect(await refs({}, repo.host())).toEqual([{ name: "refs/heads/main", sha }, tag]);
    expect(await refs({ pattern: "refs/tags" }, repo.host())).toEqual([tag]);
    expect(await rev({ name: "v1" }, repo.host())).toBe(sha);
    for (const name of ["nope", "", "^main", "--all", "main..v1"])
      expect(await rev({ name }, repo.host())).toBeUndefined();
  });
});

describe("reading stays reading", () => {
  test("no argument becomes an option", async () => {
    const repo = checkout();
    repo.commit();
    const option = "--output=written";
    await expect(diff(repo, { base: option })).rejects.toMatchObject({ exitCode: 1 });
    await expect(log(repo, { range: option })).rejects.toMatchObject({ exitCode: 1 });
    await expect(refs({ pattern: "--count=1" }, repo.host())).rejects.toMatchObject({ exitCode: 1 });
    expect([await diff(repo, { paths: [option] }), await log(repo, { paths: [option] })]).toEqual(["", []]);
    expect(existsSync(join(repo.root, "written"))).toBe(false);
  });

  const marker = (repo) => ({
    program: repo.program("marker", 'touch "$HOME/ran"; cat'),
    ran: () => existsSync(join(repo.home, "ran")),
  });

  test.each([
    "diff.external",
    "diff.mine.command",
    "diff.mine.textconv",
    "core.fsmonitor",
    "filter.mine.clean",
    "filter.mine.process",
    "core.hooksPath",
  ])("the repository's %s is not run", async (key) => {
    const repo = checkout();
    const { program, ran } = marker(repo);
    repo.commit("start", { ".gitattributes": "* diff=mine filter=mine\n", a: "1\n", touched: "" });
    repo.write({ a: "2\n" });
    utimesSync(join(repo.root, "touched"), 1, 1);
    repo.git("config", "filter.mine.required", "true");
    repo.git("config", key, key === "core.hooksPath" ? dirname(repo.program("post-index-change", "marker")) : program);
    expect(await state({}, repo.host())).toMatchObject({ changed: 1 });
    expect(await diff(repo)).toContain("-1\n+2\n");
    expect(await diff(repo, { stat: true })).toEqual([{ path: "a", added: 1, deleted: 1 }]);
    expect(ran()).toBe(false);
  });

  test("an edit inside a submodule is seen, and the submodule's filter is not run", async () => {
    const [repo, library] = [checkout(), checkout()];
    const { program, ran } = marker(repo);
    library.commit("start", { ".gitattributes": "* filter=mine\n", a: "1\n" });
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib");
    repo.commit();
    repo.git("-C", "lib", "config", "filter.mine.clean", program);
    repo.write({ "lib/a": "2\n" });
    expect(await state({}, repo.host())).toMatchObject({ files: [{ path: "lib", status: "modified" }] });
    await diff(repo);
    expect(ran()).toBe(false);
  });

  test("the user's own filter, as Git LFS installs one, still applies", async () => {
    const repo = checkout();
    repo.git("config", "--global", "filter.upper.clean", "tr a-z A-Z");
    repo.commit("start", { ".gitattributes": "a filter=upper\n", a: "one\n" });
    repo.git("config", "filter.upper.clean", marker(repo).program);
    repo.write({ a: "two\n" });
    expect(await diff(repo)).toContain("-ONE\n+TWO\n");
  });
});
