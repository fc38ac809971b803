import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { findDirectories } from "./directories.ts";
import { JouetError, messageOf } from "./errors.ts";
import type { Env } from "./host.ts";
import { decodeText } from "./text/words.ts";

export const configPath = (env: Env): string | undefined => {
  const { config } = findDirectories(env);
  return config && join(config, "config.toml");
};

const readIfPresent = async (path: string): Promise<string | undefined> => {
  try {
    return decodeText(await readFile(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new JouetError("usage", `cannot read ${path}: ${messageOf(error)}`);
  }
};

/** The user's `config.toml`; empty if there is none. */
export const readConfig = async (env: Env): Promise<Record<string, unknown>> => {
  const path = configPath(env);
  const text = path && (await readIfPresent(path));
  if (!text) return {};
  const { parse, TomlError } = await import("smol-toml");
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold secrets.
    throw new JouetError("usage", `${path}:${error.line}: ${error.message.split("\n", 1)[0]}`);
  }
};

/** The error for a setting whose value is not of the kind `expected`, such as "a string". */
export const badSetting = (env: Env, key: string, expected: string): JouetError =>
  new JouetError("usage", `${configPath(env)}: \`${key}\` must be ${expected}`);
