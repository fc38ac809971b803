import { expect, test } from "vitest";
import { githubToken, PRIVATE_KEY } from "./samples.ts";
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
  expect([places(result), result.json.skipped]).toEqual([
    ["b.txt:1 github"],
    [{ path: "a.bin", reason: "larger than 10 MiB" }],
  ]);
});

test("a range that is missing, empty, an option, or given with --staged", async () => {
  const { commit, scan } = await project();
  commit("start");
  const runs = [["--diff=nope"], ["--diff=--output=x"], ["--diff="], ["--diff=HEAD", "--staged"]];
  expect((await Promise.all(runs.map((words) => scan(...words)))).map(({ code }) => code)).toEqual([3, 3, 2, 2]);
});
