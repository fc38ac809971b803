import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VERSION } from "../runtime/version.ts";

// Makes a commit that is HEAD plus the built dist/, on no branch, and points the version's tags at it. It pushes nothing.

const git = (args: string[], env: NodeJS.ProcessEnv = {}): string =>
  execFileSync("git", args, { encoding: "utf8", env: { ...process.env, ...env } }).trim();

const stop = (message: string): never => {
  console.error(`release: ${message}`);
  process.exit(1);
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
git(["tag", "--force", major, commit]);
console.log(`${exact} and ${major} are at ${commit}; publish them with\n  git push --atomic origin ${exact} +${major}`);
