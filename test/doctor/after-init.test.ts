import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { maintainer, workflow } from "../init/maintainer.ts";
import { problemsIn } from "./setup.ts";

const CI = { "ci.yml": workflow('name: "C++ [fast]"\non: [pull_request, merge_group]') };

/** Puts the checkout's files on the default branch. */
const push = ({ cwd, repo }) => {
  for (const entry of readdirSync(cwd, { recursive: true, withFileTypes: true })) {
    const path = relative(cwd, join(entry.parentPath, entry.name));
    if (entry.isFile() && !path.startsWith(".git/")) repo.writeFile(path, readFileSync(join(cwd, path), "utf8"));
  }
};

test.each([
  [
    "every workflow, in a private repository",
    ["--dependencies", "--comment"],
    (repo) => Object.assign(repo, { private: true }),
  ],
  ["a repository that only rebases", [], (repo) => Object.assign(repo.settings, { methods: ["rebase"] })],
  [
    "the service",
    ["--service", "--dependencies", "--comment"],
    (repo) => repo.ruleset("main", { linearHistory: true }),
  ],
])("once it is pushed, what init writes for %s gets no warning", async (_name, flags, arrange) => {
  const me = await maintainer(CI);
  arrange(me.repo.protect("main", { checks: ["test"] }));
  expect((await me.init("--yes", ...flags)).code).toBe(0);
  push(me);
  me.repo.openPr().check("test");
  // From elsewhere than the checkout, so that the files are read from GitHub.
  const { code, json } = await me.jouet("doctor", "--json", "--repo", me.repo.fullName, { cwd: me.home });
  expect([code, problemsIn(json.checks)]).toEqual([0, []]);
});
