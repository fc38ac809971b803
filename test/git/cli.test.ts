import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { routine, TOKEN } from "../support/cli.ts";
import { userInCheckout } from "./user.ts";

test("from a subdirectory, the git commands speak of the whole work tree", async () => {
  const { root, commit, write, jouet } = await userInCheckout();
  const sha = commit("start", { "src/a.txt": "1\n", "read me.md": "1\n" });
  write({ "read me.md": "2\n" });
  const inSrc = { cwd: join(root, "src") };
  expect((await jouet("git", "state", "--json", inSrc)).json).toMatchObject({ files: [{ path: "read me.md" }] });
  expect((await jouet("git", "diff", "--paths", "read me.md", inSrc)).stdout).toContain("-1\n+2\n");
  expect((await jouet("git", "log", "--max", "1", "--json", inSrc)).json).toMatchObject([{ sha, subject: "start" }]);
  expect(await jouet("git", "rev", "main", inSrc)).toMatchObject({ code: 0, stdout: `${sha}\n` });
  expect(await jouet("git", "rev", "nope", inSrc)).toMatchObject({ code: 3, stdout: "" });
});

test("the last tag is the nearest behind HEAD, not the newest or the last by name", async () => {
  const { git, commit, jouet } = await userInCheckout();
  commit("first", { "a.txt": "1" });
  expect(await jouet("git", "last-tag")).toMatchObject({ code: 3, stdout: "" });
  git("tag", "-a", "v1.9.0", "-m", "Old");
  commit("second", { "a.txt": "2" });
  git("tag", "-a", "v1.10.0", "-m", "New");
  commit("third", { "a.txt": "3" });
  git("tag", "builds/nightly");
  git("switch", "-c", "maintenance", "v1.9.0");
  commit("backport", { "a.txt": "4" });
  git("tag", "v1.9.1");
  git("switch", "main");
  expect(await jouet("git", "last-tag")).toMatchObject({ code: 0, stdout: "builds/nightly\n" });
  expect(await jouet("git", "last-tag", "v*")).toMatchObject({ code: 0, stdout: "v1.10.0\n" });
  expect(await jouet("git", "last-tag", "--", "--dirty")).toMatchObject({ code: 3, stdout: "" });
});

test("outside a repository, git's complaint is the whole error", async () => {
  const { jouet } = await userInCheckout({ init: false });
  const { code, stderr } = await jouet("git", "state");
  expect(code).toBe(1);
  expect(stderr).toMatch(/^jouet: git status failed: not a git repository[^\n]*\n/);
});

const REPORT = `local state = git.state()
local stat = git.diff({ staged = true, stat = true })[1]
print(state.branch, state.files[1].status, stat.from, stat.path, git.log()[1].subject, #git.refs("refs/heads"))
print(git.rev("main") ~= nil, git.rev("nope") == nil, git.last_tag())`;
const REPORTED = "main\trenamed\tcafe.txt\tcafé au lait.txt\tstart\t1\ntrue\ttrue\tnil\n";

test("a recorded run replays once the repository is gone", async () => {
  const { root, git, commit, me, joue } = await userInCheckout();
  commit("start", { "cafe.txt": "1\n" });
  git("mv", "cafe.txt", "café au lait.txt");
  const examples = `{ { fixture = "report.json", output = ${JSON.stringify(REPORTED)} } }`;
  me.save("report", routine(REPORT, { capabilities: "git.read", examples }));
  const fixture = join(me.routines, "report.json");

  const recorded = await joue("report", "--record", fixture);
  expect(recorded.stdout).toContain(REPORTED);
  expect(JSON.parse(readFileSync(fixture, "utf8")).git.diff).toBe('0\t0\tcafe.txt => "caf\\303\\251 au lait.txt"\n');
  rmSync(join(root, ".git"), { recursive: true });
  expect(await joue("test", "report")).toMatchObject({ code: 0 });
});

test("an example whose fixture lacks a git answer fails, and does not fall back on the real repository", async () => {
  const { commit, me, joue } = await userInCheckout();
  commit();
  me.save("branch", routine("print(git.state().branch)", { capabilities: "git.read" }));
  const { code, stdout } = await joue("test", "branch");
  expect(code).toBe(1);
  expect(stdout).toContain("the fixture records no answer for git.state");
});

test("with nothing named, the PR is the branch's, through an ssh alias and with gh's token", async () => {
  const { git, program, me, jouet } = await userInCheckout();
  program("ssh", "echo hostname github.com");
  program("gh", `echo ${TOKEN}`);
  git("remote", "add", "origin", "git@github-work:acme/widgets.git");
  git("switch", "-c", "fix");
  me.repo.openPr({ head: "other" });
  const { number } = me.repo.openPr({ head: "fix" });
  const { json } = await jouet("pr", "status", "--json", { env: { JOUET_GITHUB_TOKEN: "" } });
  expect(json.prs).toMatchObject([{ repo: "acme/widgets", number }]);
});

test("a checkout of another forge says what was tried, and --repo overrides it", async () => {
  const { git, me, jouet } = await userInCheckout();
  git("remote", "add", "origin", "https://me:hunter2@code.example/acme/widgets.git");
  const number = String(me.repo.openPr().number);
  const { code, stderr } = await jouet("pr", "status", number);
  expect(code).toBe(2);
  expect(stderr).toContain("tried origin (code.example)");
  expect(stderr).not.toContain("hunter2");
  expect((await jouet("pr", "status", number, "--repo", "acme/widgets", "--json")).json.prs).toHaveLength(1);
});
