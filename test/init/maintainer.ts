import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { commitAll, git } from "../action/runner.ts";
import { user, write } from "../support/cli.ts";

/** A workflow's file, from the lines above its one job. */
export const workflow = (top) =>
  `${top}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo tested\n`;

export const CI = workflow("name: CI\non: pull_request");

/** A user in a checkout of acme/widgets that has these workflow files. */
export const maintainer = async (files = { "ci.yml": CI }) => {
  const me = await user();
  const folder = join(me.cwd, ".github/workflows");
  for (const [name, text] of Object.entries(files)) write(join(folder, name), text);
  commitAll(me.cwd);
  git(me.cwd, "remote", "add", "origin", `${me.repo.url}.git`);
  return {
    ...me,
    folder,
    init: (...words) => me.jouet("init", ...words),
    written: (name) => parse(readFileSync(join(folder, `${name}.yml`), "utf8")),
  };
};
