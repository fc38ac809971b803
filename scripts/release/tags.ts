import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, inTemporaryFolder, run } from "./commands.ts";

export const exactTag = (version: string): string => `v${version}`;
export const majorTag = (version: string): string => `v${version.split(".")[0]}`;
export const isPreRelease = (version: string): boolean => version.includes("-");

/** Through an index of its own, so that the checkout's is left as it is. */
const treeWithBuild = (): string =>
  inTemporaryFolder((folder) => {
    const index = { GIT_INDEX_FILE: join(folder, "index") };
    run("git", ["read-tree", "HEAD"], index);
    run("git", ["add", "--force", "dist"], index);
    return run("git", ["write-tree"], index);
  });

/** Tags a commit that is HEAD plus dist/, on no branch. If an earlier attempt already did, that commit stays. */
export const tagRelease = (version: string): string => {
  const tag = exactTag(version);
  if (git("status", "--porcelain")) throw new Error("commit your changes first: the build must be of HEAD");
  if (!git("tag", "--list", tag)) {
    if (!existsSync("dist/action.cjs")) throw new Error("there is no build in dist/; run `npm run build`");
    git("tag", tag, git("commit-tree", treeWithBuild(), "-p", "HEAD", "-m", `Release ${tag}`));
  }
  // The provenance names HEAD as the source, so only a run on the same commit may finish a release.
  const source = git("log", "--max-count=1", "--format=%P", tag);
  if (source !== git("rev-parse", "HEAD")) {
    throw new Error(
      `${tag} exists, and was not made from this commit; raise the version in package.json and runtime/base/version.ts, ` +
        `or, to finish ${tag}, re-run the workflow run that started it`,
    );
  }
  return git("rev-parse", `${tag}^{commit}`);
};

/** Whether no full release whose tag matches `pattern` has a higher version. A pre-release is never the newest. */
export const isNewest = (version: string, pattern: string): boolean =>
  git("tag", "--list", "--sort=-version:refname", pattern)
    .split("\n")
    .find((tag) => /^v\d+\.\d+\.\d+$/.test(tag)) === exactTag(version);

/** Everyone runs what the major tag points at, so it goes only to that major's newest. Says whether it did. */
export const moveMajorTag = (version: string): boolean => {
  if (!isNewest(version, `${majorTag(version)}.*`)) return false;
  git("tag", "--force", majorTag(version), exactTag(version));
  return true;
};
