import { join } from "node:path";
import { readRegularFile } from "../../../base/fs/regular-file.ts";
import type { Env } from "../../../base/host.ts";
import { decodeText } from "../../../base/text/words.ts";

export const listIn = (text = ""): string[] => text.split(/[,\s]+/).filter(Boolean);

export const homeOf = (env: Env): string | undefined => env.HOME || env.USERPROFILE;

/** The text of one of the user's own settings files; empty if there is none. */
export const readSettings = (directory: string | undefined, name = ""): string => {
  const bytes = directory ? readRegularFile(join(directory, name)) : undefined;
  return bytes ? decodeText(bytes) : "";
};
