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
  return text ? (await import("./text/toml.ts")).parseToml(text, path) : {};
};

/** The error for a setting whose value is not of the kind `expected`, such as "a string". */
export const badSetting = (env: Env, key: string, expected: string): JouetError =>
  new JouetError("usage", `${configPath(env)}: \`${key}\` must be ${expected}`);
