import { readdirSync } from "node:fs";
import { JouetError, messageOf } from "../base/errors.ts";
import { isMissing } from "../base/fs/regular-file.ts";

export const EXTENSION = ".luau";
export const PINS_FILE = "plugins.toml";

/** The routines among a folder's file names. Editors' dot files are none. */
export const routineNames = (fileNames: Iterable<string>): string[] =>
  [...fileNames]
    .filter((file) => file.endsWith(EXTENSION) && !file.startsWith(".") && !file.includes("/"))
    .map((file) => file.slice(0, -EXTENSION.length))
    .sort();

/** The routines among the paths of a `.jouet` folder or a plugin. */
export const routineNamesAmong = (paths: Iterable<string>): string[] =>
  routineNames([...paths].flatMap((path) => path.match(/^routines\/(.*)/)?.[1] ?? []));

export const entriesOf = (directory: string): string[] => {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (isMissing(error)) return [];
    throw new JouetError("failed", `cannot list ${directory}: ${messageOf(error)}`);
  }
};
