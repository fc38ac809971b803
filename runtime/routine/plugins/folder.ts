import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { entriesOf } from "../file-names.ts";
import { collect, type PluginEntry, type PluginFiles } from "./contents.ts";

const kindOf = (stats: Stats): PluginEntry["kind"] => {
  if (stats.isSymbolicLink()) return "symlink";
  if (stats.isDirectory()) return "folder";
  return stats.isFile() ? "file" : "special file";
};

export const readFolder = (root: string): Promise<PluginFiles> =>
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
