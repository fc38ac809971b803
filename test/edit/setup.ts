import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { routine, user, write } from "../support/cli.ts";

/** Everything under a folder: each entry's mode, and a file's bytes or a link's target. */
export const snapshot = (folder) =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name !== ".git")
      .map((name) => {
        const path = join(folder, name);
        const stats = lstatSync(path);
        if (stats.isSymbolicLink()) return [name, { link: readlinkSync(path) }];
        return [name, { mode: stats.mode, holds: stats.isDirectory() ? snapshot(path) : readFileSync(path, "latin1") }];
      }),
  );

const ended = (text) => (text === "" ? "" : `${text}\n`);

export const block = (path, old, text, option = "") =>
  `=== ${path}\n<<<<<<< SEARCH${option && ` ${option}`}\n${ended(old)}=======\n${ended(text)}>>>>>>> REPLACE\n`;

export const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");

/** A user in a work tree that holds these files. */
export const project = async (files = {}) => {
  const me = await user();
  mkdirSync(join(me.cwd, ".git"));
  for (const [path, content] of Object.entries(files)) write(join(me.cwd, path), content);
  return {
    ...me,
    at: (path) => join(me.cwd, path),
    read: (path, encoding = "utf8") => readFileSync(join(me.cwd, path), encoding),
    snapshot: () => snapshot(me.cwd),
    /** `jouet edit`, with the spec on standard input. */
    edit: (spec, ...words) => {
      const options = typeof words.at(-1) === "object" ? words.pop() : {};
      return me.jouet("edit", ...words, { input: Array.isArray(spec) ? JSON.stringify(spec) : spec, ...options });
    },
    /** Runs a routine named `mine` that may edit. */
    run: (body, header = {}, ...words) => {
      me.save("mine", routine(body, { capabilities: "fs.read, fs.write", ...header }));
      return me.joue("mine", ...words);
    },
  };
};
