import { JouetError } from "../errors.ts";
import type { Env } from "../host.ts";
import { readConfig } from "./file.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A setting's value as text. A TOML table or list gives none. */
const textOf = (value: unknown): string => (typeof value === "object" ? "" : String(value).trim());

export const asSwitch = (value: unknown): boolean | undefined => {
  if (/^(1|true|yes|on)$/i.test(textOf(value))) return true;
  return /^(0|false|no|off)$/i.test(textOf(value)) ? false : undefined;
};

export const asMilliseconds = (value: unknown): number | undefined =>
  /^[1-9]\d*$/.test(textOf(value)) ? Math.min(Number(value), LONGEST_TIMER_MS) : undefined;

export const asNames = (value: unknown): string[] | undefined => {
  const names = typeof value === "string" && value !== "" ? value.split(",") : value;
  if (!Array.isArray(names) || names.some((name) => typeof name !== "string")) return undefined;
  return names.map((name: string) => name.trim()).filter(Boolean);
};

/** The value of a key such as `edit.fix_after`, whose variable is `JOUET_EDIT_FIX_AFTER` unless another is named. */
export type Setting = <T>(key: string, read: (value: unknown) => T | undefined, variable?: string) => T | undefined;

/** The environment wins over `config.toml`. What cannot be read counts as unset, as a hook must not fail. */
export const readSettings = async (env: Env, note?: (line: string) => void): Promise<Setting> => {
  const config = await readConfig(env).catch((error: unknown) => {
    if (!(error instanceof JouetError)) throw error;
    note?.(`jouet: your settings are ignored: ${error.message}`);
    return {} as Record<string, unknown>;
  });
  return (key, read, variable = `JOUET_${key.replace(".", "_").toUpperCase()}`) => {
    const [table = "", name = ""] = key.split(".");
    return read(env[variable]) ?? read(Object(config[table])[name]);
  };
};
