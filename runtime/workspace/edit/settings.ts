import { asMilliseconds, asNames, asSwitch, readSettings } from "../../base/config/settings.ts";
import type { Env } from "../../base/host.ts";

export interface EditSettings {
  fixAfter: boolean;
  fixTimeoutMs: number;
  /** Empty means every step. */
  fixSteps: string[];
}

export const readEditSettings = async (env: Env, note?: (line: string) => void): Promise<EditSettings> => {
  const setting = await readSettings(env, note);
  return {
    fixAfter: setting("edit.fix_after", asSwitch) ?? false,
    fixTimeoutMs: setting("edit.fix_timeout_ms", asMilliseconds) ?? 8000,
    fixSteps: setting("edit.fix_steps", asNames) ?? [],
  };
};
