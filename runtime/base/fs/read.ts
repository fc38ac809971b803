import { resolve } from "node:path";
import { type Host, workTreeOf } from "../host.ts";
import { realPathInside } from "./paths.ts";
import { readRegularFile } from "./regular-file.ts";

/** `fs.read`: a file's text by its path from the work tree's root, or nothing if there is no such file. */
export const readFile = async ({ path }: { path: string }, host: Host): Promise<string | undefined> => {
  const { root } = workTreeOf(host);
  return readRegularFile(realPathInside(root, resolve(root, path), path, "read"))?.toString();
};
