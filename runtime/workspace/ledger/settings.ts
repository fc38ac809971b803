import { asMilliseconds, asNames, asSwitch, readSettings } from "../../base/config/settings.ts";
import type { Env } from "../../base/host.ts";

export interface HookSettings {
  enabled: boolean;
  steer: boolean;
  prime: boolean;
  verify: boolean;
  ledger: boolean;
  budgetMs: number;
  /** How long a session's start waits for its automations. */
  startWaitMs: number;
  /** Names, or `all`. */
  disabledRules: string[];
}

export const readHookSettings = async (env: Env): Promise<HookSettings> => {
  const setting = await readSettings(env);
  const enabled = setting("hooks.enabled", asSwitch, "JOUET_HOOKS") ?? true;
  const isOn = (part: string): boolean => enabled && (setting(`hooks.${part}`, asSwitch) ?? true);
  return {
    enabled,
    steer: isOn("steer"),
    prime: isOn("prime"),
    verify: isOn("verify"),
    ledger: isOn("ledger"),
    budgetMs: setting("hooks.budget_ms", asMilliseconds) ?? 500,
    startWaitMs: setting("hooks.start_wait_ms", asMilliseconds) ?? Infinity,
    disabledRules: setting("rules.disable", asNames) ?? [],
  };
};
