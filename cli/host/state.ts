import { join } from "node:path";
import { findDirectories } from "../../runtime/base/directories.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { writePrivateFile } from "../../runtime/base/fs/private-file.ts";
import { readRegularFile } from "../../runtime/base/fs/regular-file.ts";
import type { Host } from "../../runtime/base/host.ts";
import { shortDigest } from "../../runtime/base/text/digest.ts";
import { parseJson } from "../../runtime/base/text/json.ts";
import { decodeText } from "../../runtime/base/text/words.ts";

/** One file for each routine and work tree. */
const pathOf = ({ env, workTree }: Host, routine: string): string => {
  const { state } = findDirectories(env);
  if (!state) throw new JouetError("precondition", "joue.state needs a place to be kept: set HOME or XDG_STATE_HOME");
  const tree = shortDigest(workTree?.root ?? "");
  return join(state, "routines", tree, `${encodeURIComponent(routine)}.json`);
};

export const loadState = (host: Host, routine: string): unknown => {
  const path = pathOf(host, routine);
  const bytes = readRegularFile(path);
  return bytes && parseJson(decodeText(bytes), path);
};

export const saveState = (host: Host, routine: string, value: unknown): Promise<void> =>
  writePrivateFile(pathOf(host, routine), JSON.stringify(value));
