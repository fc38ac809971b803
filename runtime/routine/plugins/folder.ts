import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { entriesOf } from "../file-names.ts";
import { collect, type Entry, type Files } from "./contents.ts";

const kindOf = (stats: Stats): Entry["kind"] => {
  if (stats.isSymbolicLink()) return "symlink";
  if (stats.isDirectory()) return "folder";
  return stats.isFile() ? "file" : "special file";
};

export const readFolder = (root: string): Promise<Files> =>
  collect({
    place: root,
    list: (folder) =>
      entriesOf(join(root, folder)).map((name) => {
        const id = join(root, folder, name);
        const stats = lstatSync(id);
        return { name, id, kind: kindOf(stats), size: stats.size };
      }),
    read: (paths) => paths.map((path) => readRegularFile(path) ?? Buffer.alloc(0)),
  });
