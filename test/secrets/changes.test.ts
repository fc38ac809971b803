import { expect, test } from "vitest";
import { githubToken, noise, PRIVATE_KEY } from "./samples.ts";
import { places, project } from "./setup.ts";

const [OLD, NEW] = ["old", "new"].map(githubToken);

test("only the lines that the index adds, whatever the file is called and git is told", async () => {
  const { commit, write, git, scan } = await project();
  commit("start", { "a.txt": `${OLD}\n1\n2\n`, "moved.txt": `${OLD}\n`, ".gitattributes": "*.pem -diff\n" });
  write({ "a.txt": `${OLD}\n++ b/x\n1\n2\n${NEW}`, 'é "b".pem': PRIVATE_KEY.replaceAll("\n", "\r\n"), "c d.txt": NEW });
  git("mv", "moved.txt", "here.txt");
  git("add", "-A");
  write({ "a.txt": "cleaned, but not staged" });
  git("config", "diff.noprefix", "true");
  git("config", "diff.interHunkContext", "9");
  expect(places(await scan("--staged"))).toEqual(["a.txt:5 github", "c d.txt:1 github", 'é "b".pem:1 privatekey']);
  expect(places(await scan("--staged", "a.txt"))).toEqual(["a.txt:5 github"]);
  expect((await scan("--staged", "typo.txt")).code).toBe(3);
});

test("a key that replaces another between the same BEGIN and END lines", async () => {
  const { commit, write, git, scan } = await project();
  const file = (key) => `${OLD}\n${key}\n`;
  const base = commit("start", { "keys.txt": file(PRIVATE_KEY) });
  write({ "keys.txt": file(PRIVATE_KEY.replace(/(?<=^..)\w{62}$/gm, (line) => noise(62, line))) });
  git("add", "-A");
  expect(places(await scan("--staged"))).toEqual(["keys.txt:2 privatekey"]);
  commit("rotate");
  expect(places(await scan("--diff", base))).toEqual(["keys.txt:2 privatekey"]);
});

test("the first commit's staged lines", async () => {
  const { git, scan } = await project({ "a.txt": NEW });
  git("add", "-A");
  expect(places(await scan("--staged"))).toEqual(["a.txt:1 github"]);
});

test("a secret that a later commit removed, and one that a merge brought in itself", async () => {
  const { commit, git, scan, write } = await project();
  const base = commit("start", { "a.txt": "0\n", "old.txt": OLD });
  git("switch", "--create", "topic");
  const leak = commit("leak", { "b.txt": NEW, "a.txt": "1\n" });
  git("rm", "b.txt");
  const topic = commit("hide");
  git("switch", "--detach", base);
  commit("other", { "a.txt": "2\n" });
  git("merge", "--no-commit", "--strategy-option=ours", "topic");
  const merge = commit("merge", { "a.txt": `2\n${NEW}\n` });

  const { json } = await scan("--diff", base);
  expect(json).toMatchObject({ source: "commits", commits_scanned: 4 });
  expect(json.findings.map(({ fingerprint }) => fingerprint)).toEqual([
    `${merge}:a.txt:github:2`,
    `${leak}:b.txt:github:1`,
  ]);
  expect(places(await scan("--diff", base, "b.txt"))).toEqual(["b.txt:1 github"]);
  expect((await scan("--diff", `${leak}..${topic}`)).code).toBe(0);
  write({ ".gitleaksignore": `${leak}:b.txt:github:1\na.txt:github:2\n` });
  expect((await scan("--diff", base)).json).toMatchObject({ findings: [], ignored: 2 });
});

test("commits that add more than git's output is usually allowed to hold", async () => {
  const { commit, scan } = await project();
  const base = commit("start");
  commit("large", { "a.bin": Buffer.alloc(70 * 2 ** 20), "b.txt": NEW });
  const result = await scan("--diff", base);
  expect([places(result), result.json.binary_files, result.json.skipped]).toEqual([["b.txt:1 github"], 1, undefined]);
});

test("a range that is missing, empty, an option, or given with --staged", async () => {
  const { commit, scan } = await project();
  commit("start");
  const runs = [["--diff=nope"], ["--diff=--output=x"], ["--diff="], ["--diff=HEAD", "--staged"]];
  expect((await Promise.all(runs.map((words) => scan(...words)))).map(({ code }) => code)).toEqual([3, 3, 2, 2]);
});

const little = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-16LE", (text) => little(`\ufeff${text}`)],
  ["UTF-16BE", (text) => little(`\ufeff${text}`).swap16()],
  ["UTF-16 with no byte-order mark", little],
  ["UTF-8 with a stray NUL", (text) => `a\0${text}`],
])("%s is read in files, in the index and in commits", async (_, encode) => {
  const { commit, write, git, scan } = await project();
  // One byte of the first character is that of a line end.
  const old = `上\r\n${OLD}\r\n`;
  const base = commit("start", { "a.ps1": encode(old) });
  write({ "a.ps1": encode(`${old}${NEW}\r\n`), "b.ps1": encode(`x ${NEW}`) });
  git("add", "-A");
  const added = ["a.ps1:3 github", "b.ps1:1 github"];
  expect(places(await scan())).toEqual(["a.ps1:2 github", ...added]);
  expect(places(await scan("--staged"))).toEqual(added);
  commit("leak");
  expect(places(await scan("--diff", base))).toEqual(added);
});

test("a large text file is scanned, and one past the limit does not pass until it is allowed", async () => {
  const lines = (mebibytes) => `${"a ".repeat(511)}a\n`.repeat(mebibytes * 1024);
  const { git, write, scan } = await project({ "large.sql": `${lines(11)}${NEW}`, "huge.sql": lines(65) });
  git("add", "-A");
  for (const words of [[], ["--staged"]]) {
    expect(places(await scan(...words, "large.sql"))).toEqual(["large.sql:11265 github"]);
    expect(await scan(...words, "huge.sql")).toMatchObject({
      code: 4,
      json: { unread_files: 1, skipped: [{ path: "huge.sql", reason: "larger than 64 MiB" }] },
    });
  }
  write({ ".gitleaks.toml": "[[allowlists]]\npaths = ['huge']\n" });
  expect((await scan("huge.sql")).code).toBe(0);
});
