import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { commitAll, git } from "../action/runner.ts";
import { ROOT } from "../support/cli.ts";

/** A repository of this checkout's files as they are now, committed or not, with nothing built or installed. */
export const copyOfSource = (folder) => {
  const files = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((file) => file && existsSync(join(ROOT, file))))
    cpSync(join(ROOT, file), join(folder, file));
  commitAll(folder);
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
  return folder;
};
