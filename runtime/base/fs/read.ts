import { resolve } from "node:path";
import { type Host, taped, workTreeOf } from "../host.ts";
import { realPathInside } from "./paths.ts";
import { readRegularFile } from "./regular-file.ts";

/** A file's text as a fixture holds it: by its path from the root, with any byte-order mark. */
export const tapedText = (host: Host, path: string, live: () => string | undefined): Promise<string | undefined> =>
  taped(host, ["fs", "read", path], async () => live());

/** `fs.read`: a file's text by its path from the work tree's root, or nothing if there is no such file. */
export const readFile = async ({ path }: { path: string }, host: Host): Promise<string | undefined> => {
  const text = await tapedText(host, path, () => {
    const { root } = workTreeOf(host);
    return readRegularFile(realPathInside(root, resolve(root, path), path, "read"))?.toString();
  });
  return text?.replace(/^\ufeff/, "");
};
