import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VERSION } from "../runtime/version.ts";

// Makes a commit that is HEAD plus the built dist/, on no branch, and points the version's tags at it.
// It pushes nothing: its standard output is the refs to push, one a line.

const stop = (message: string): never => {
  console.error(`release: ${message}`);
  process.exit(1);
};

const git = (args: string[], env: NodeJS.ProcessEnv = {}): string => {
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    encoding: "utf8",
    env: { ...process.env, ...env },
  });
  return status === 0 ? stdout.trim() : stop(`git ${args[0]} failed: ${error?.message ?? stderr.trim()}`);
};

/** Through an index of its own, so that the checkout's is left as it is. */
const treeWithBuild = (): string => {
  const folder = mkdtempSync(join(tmpdir(), "jouet-release-"));
  const index = { GIT_INDEX_FILE: join(folder, "index") };
  try {
    git(["read-tree", "HEAD"], index);
    git(["add", "--force", "dist"], index);
    return git(["write-tree"], index);
  } finally {
    rmSync(folder, { recursive: true });
  }
};

const [exact, major] = [`v${VERSION}`, `v${VERSION.split(".")[0]}`];
if (git(["status", "--porcelain"])) stop("commit your changes first: the build must be of HEAD");
if (git(["tag", "--list", exact])) stop(`${exact} exists; raise the version in package.json and runtime/version.ts`);

const commit = git(["commit-tree", treeWithBuild(), "-p", "HEAD", "-m", `Release ${exact}`]);
git(["tag", exact, commit]);
const refs = [`refs/tags/${exact}`];
// Everyone runs what the major tag points at, so a pre-release or a fix to an older line leaves it where it is.
const versions = git(["tag", "--list", "--sort=-version:refname", `${major}.*`]).split("\n");
if (versions.find((tag) => !tag.includes("-")) === exact) {
  git(["tag", "--force", major, commit]);
  refs.push(`+refs/tags/${major}`);
}
console.error(`${exact} is at ${commit}; publish it with\n  git push --atomic origin ${refs.join(" ")}`);
console.log(refs.join("\n"));
