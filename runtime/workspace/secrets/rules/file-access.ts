import type { CallerHost } from "../../../base/capabilities.ts";
import { followLinks, fromRoot, realPathInside } from "../../../base/fs/paths.ts";
import { readRegularFile } from "../../../base/fs/regular-file.ts";
import { workTreeOf } from "../../../base/host.ts";
import { decodeText } from "../../../base/text/words.ts";

/** The files that a scan may open: any for a person at the command line, and the work tree's for a routine. */
export interface FileAccess {
  root: string;
  cwd: string;
  /** From the root, or absolute if it is outside. */
  displayPath(path: string): string;
  /** With its links followed. Throws if it is out of reach. */
  real(path: string): string;
  read(path: string): string | undefined;
}

export const fileAccessOf = (context: CallerHost): FileAccess => {
  const { root, cwd } = workTreeOf(context);
  const displayPath = (path: string): string => fromRoot(root, path) || ".";
  const real = (path: string): string =>
    context.caller ? realPathInside(root, path, displayPath(path), "read") : followLinks(path);
  const read = (path: string): string | undefined => {
    const bytes = readRegularFile(real(path));
    return bytes && decodeText(bytes);
  };
  return { root, cwd, displayPath, real, read };
};
