import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { commitAll, git } from "../action/runner.ts";
import { ROOT } from "../support/cli.ts";

/** All that the release script needs. Copying, cloning and packing the rest would take most of a test's time. */
export const RELEASE_SCRIPT = [".gitignore", "package.json", "scripts/release*", "runtime/base"];

/**
 * A repository of this checkout's files as they are now, committed or not, with nothing built or installed.
 * With `paths`, it has only those.
 */
export const copyOfSource = (folder, paths = []) => {
  const files = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...paths).split("\0");
  for (const file of files.filter((file) => file && existsSync(join(ROOT, file))))
    cpSync(join(ROOT, file), join(folder, file));
  commitAll(folder);
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
  return folder;
};
