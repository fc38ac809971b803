import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { user, write } from "../support/cli.ts";

/** A user in a work tree. Paths in `files` and `add` are from it, or from their home with `~/`. */
export const project = async (files = {}) => {
  const me = await user();
  mkdirSync(join(me.cwd, ".git"));
  const add = (more, under = "") => {
    for (const [name, content] of Object.entries(more)) {
      const path = join(under, name);
      write(path.startsWith("~/") ? join(me.home, path.slice(2)) : join(me.cwd, path), content);
    }
  };
  add(files);
  const docs = (...words) => me.jouet("docs", ...words);
  const found = async (...words) => {
    const result = await docs("--json", ...words);
    expect(result.json.error).toBeUndefined();
    return result.json;
  };
  return {
    ...me,
    add,
    docs,
    found,
    /** The paths in an outline or of the matches. */
    paths: async (...words) => {
      const { items, matches } = await found(...words);
      return (items ?? matches).map(({ path }) => path);
    },
    /** The exit code and the message. */
    failure: async (...words) => {
      const { code, stderr } = await docs(...words);
      return `${code} ${stderr}`;
    },
  };
};

export const npmLock = (packages) => ({
  lockfileVersion: 3,
  packages: Object.fromEntries(
    Object.entries(packages).map(([path, entry]) => [
      `node_modules/${path}`,
      typeof entry === "string" ? { version: entry } : entry,
    ]),
  ),
});

/** A project with one npm package, `lib` 1.0.0. */
export const withLib = async (files, manifest = {}) => {
  const me = await project({ "package-lock.json": npmLock({ lib: "1.0.0" }) });
  me.add({ "package.json": { name: "lib", version: "1.0.0", ...manifest }, ...files }, "node_modules/lib");
  return me;
};
