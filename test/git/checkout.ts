import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { systemClock } from "../../runtime/base/clock.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";

/** A real git repository with a home of its own, removed when the test ends. */
export const checkout = ({ init = true } = {}) => {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "jouet-git-")));
  onTestFinished(() => rmSync(base, { recursive: true, force: true }));
  const [root, home, bin] = ["my project", "home", "bin"].map((name) => join(base, name));
  for (const directory of [root, home, bin]) mkdirSync(directory);
  const env: Record<string, string> = {
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "Zoë Ada",
    GIT_AUTHOR_EMAIL: "zoe@example.com",
    GIT_AUTHOR_DATE: "2025-03-01T09:00:00+01:00",
    GIT_COMMITTER_NAME: "Zoë Ada",
    GIT_COMMITTER_EMAIL: "zoe@example.com",
  };
  const notes: string[] = [];

  const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trim();
  const write = (files, mode = 0o644) => {
    for (const [name, text] of Object.entries<string>(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text, { mode });
    }
  };
  let commits = 0;
  const commit = (message = `commit ${++commits}`, files = {}) => {
    write(files);
    git("add", "-A");
    git("commit", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  };
  /** A shell script that comes first on PATH. */
  const program = (name, script) => {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return join(bin, name);
  };
  /** Leaves nothing on PATH but these programs and the scripts. */
  const onlyPrograms = (...names) => {
    for (const name of names) {
      symlinkSync(execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim(), join(bin, name));
    }
    env.PATH = bin;
  };
  const host = (more = {}) => ({
    workTree: findWorkTree(root),
    env,
    signal: new AbortController().signal,
    clock: systemClock,
    logDirectory: join(base, "logs"),
    output: { note: (line) => notes.push(line) },
    ...more,
  });

  if (init) git("init", "--initial-branch=main");
  return { base, root, home, env, notes, git, write, commit, program, onlyPrograms, host };
};
