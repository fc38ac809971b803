import { readConfig } from "../config.ts";
import { JouetError } from "../errors.ts";
import type { Env } from "../host.ts";

export interface EditSettings {
  fixAfter: boolean;
  fixTimeoutMs: number;
  /** Empty means every step. */
  fixSteps: string[];
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const asSwitch = (value: unknown): boolean | undefined => {
  if (/^(1|true|yes|on)$/i.test(String(value).trim())) return true;
  return /^(0|false|no|off)$/i.test(String(value).trim()) ? false : undefined;
};

const asMilliseconds = (value: unknown): number | undefined =>
  /^[1-9]\d*$/.test(String(value).trim()) ? Math.min(Number(value), LONGEST_TIMER_MS) : undefined;

const asNames = (value: unknown): string[] | undefined => {
  const names = typeof value === "string" && value !== "" ? value.split(",") : value;
  if (!Array.isArray(names) || names.some((name) => typeof name !== "string")) return undefined;
  return names.map((name: string) => name.trim()).filter(Boolean);
};

/** The `edit.*` settings; the environment wins. What cannot be read gives way to the default, as a hook must not fail. */
export const readEditSettings = async (env: Env): Promise<EditSettings> => {
  const config = await readConfig(env).catch((error: unknown) => {
    if (error instanceof JouetError) return {} as Record<string, unknown>;
    throw error;
  });
  const table = Object(config.edit) as Record<string, unknown>;
  const setting = <T>(key: string, read: (value: unknown) => T | undefined): T | undefined =>
    read(env[`JOUET_EDIT_${key.toUpperCase()}`]) ?? read(table[key]);
  return {
    fixAfter: setting("fix_after", asSwitch) ?? false,
    fixTimeoutMs: setting("fix_timeout_ms", asMilliseconds) ?? 8000,
    fixSteps: setting("fix_steps", asNames) ?? [],
  };
};
