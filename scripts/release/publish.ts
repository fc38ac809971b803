import { readFileSync } from "node:fs";
import { git } from "./commands.ts";
import { isPublished, publishPackage } from "./registry.ts";
import { exactTag, isNewest, isPreRelease, majorTag, moveMajorTag, tagRelease } from "./tags.ts";

/** `npm install` gives `latest`, which must not go to a pre-release or back to an older line. */
const distTagFor = (version: string): string => {
  if (isPreRelease(version)) return "next";
  return isNewest(version, "v*") ? "latest" : "previous";
};

/** The build names its repository in the workflows that it writes, and npm checks the provenance against it. */
const checkRepository = (named: string): void => {
  const actual = process.env.GITHUB_REPOSITORY;
  if (!actual) throw new Error("--publish is for the release workflow, since provenance can only be signed there");
  if (actual !== named) throw new Error(`this is ${actual}, but package.json's "repository" says ${named}; change it`);
};

/**
 * Each step is skipped or harmless when it was done before, so a release that failed is finished by running it again.
 * The exact tag goes first and fixes the release's bytes. The major tag, which running workflows follow, goes last.
 */
export const publish = (version: string, repository: string): void => {
  checkRepository(repository);
  const { name, private: isPrivate } = JSON.parse(readFileSync("package.json", "utf8"));
  const commit = tagRelease(version);
  const needsPackage = !isPrivate && !isPublished(name, version, commit);

  git("push", "origin", `refs/tags/${exactTag(version)}`);
  console.error(`${repository}@${exactTag(version)} is at ${commit}`);

  if (needsPackage) publishPackage(commit, distTagFor(version));
  console.error(isPrivate ? `${name} is private, so it was not published` : `${name}@${version} is published`);

  if (!moveMajorTag(version)) return;
  git("push", "origin", `+refs/tags/${majorTag(version)}`);
  console.error(`${repository}@${majorTag(version)} is at ${commit}`);
};
