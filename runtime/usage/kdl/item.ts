import { SpecError } from "../errors.ts";
import type { Condition, UsageItem } from "../spec.ts";
import type { Setting } from "./document.ts";
import { add, boolean, count, ignored, pair, type SettingHandlers, set, text, texts, unsupported } from "./settings.ts";

/** `default="a"`, `default "a" "b"` or `default { "a"; "b" }`. */
const defaults = (setting: Setting): string[] => {
  const bare = setting.settings.every(({ values, settings }) => values.length + settings.length === 0);
  return setting.values.length === 0 && bare ? setting.settings.map(({ name }) => name) : texts(setting);
};

const defaultIf = (setting: Setting): NonNullable<UsageItem["defaultIf"]> => {
  const [selector, second, third, ...rest] = texts(setting);
  if (selector === undefined || second === undefined || rest.length > 0) {
    throw new SpecError(setting.line, "`default_if` takes a flag, optionally its value, and the default");
  }
  return [
    third === undefined ? { when: { selector }, value: second } : { when: { selector, equals: second }, value: third },
  ];
};

const equalities = (setting: Setting): Condition[] => {
  const words = texts(setting);
  if (words.length % 2 !== 0) throw new SpecError(setting.line, `\`${setting.name}\` takes a value after each flag`);
  return words.flatMap((selector, index) => (index % 2 === 0 ? { selector, equals: words[index + 1] } : []));
};

const hideNote = (note: "default" | "env" | "choices"): SettingHandlers<UsageItem>[string] =>
  add("hideNotes", (setting) => (boolean(setting) ? [note] : []));

const longHelp = (item: UsageItem, setting: Setting): void => {
  item.help ??= text(setting);
};

/** What a flag and an argument both accept. */
export const ITEM: SettingHandlers<UsageItem> = {
  help: set("help", text),
  long_help: longHelp,
  help_long: longHelp,
  hide: set("hide", boolean),
  hide_default_value: hideNote("default"),
  hide_env: hideNote("env"),
  hide_possible_values: hideNote("choices"),
  required: set("required", boolean),
  var_min: set("min", count),
  var_max: set("max", count),
  env: add("env", texts),
  env_fallback: add("env", texts),
  deprecated_env: add("env", texts),
  default: set("default", defaults),
  default_if: add("defaultIf", defaultIf),
  conflicts: add("conflicts", texts),
  requires: add("requires", (setting) => texts(setting).map((selector) => ({ selector }))),
  requires_if: add("requires", (setting): NonNullable<UsageItem["requires"]> => {
    const [when, selector] = pair(setting, "a value and the flag that it requires");
    return [{ selector, when }];
  }),
  required_if: add("requiredIf", (setting) => texts(setting).map((selector) => [{ selector }])),
  required_if_eq: add("requiredIf", (setting) => equalities(setting).map((condition) => [condition])),
  required_if_eq_all: add("requiredIf", (setting) => [equalities(setting)]),
  required_unless: add("requiredUnless", (setting) => texts(setting).map((selector) => [selector])),
  required_unless_all: add("requiredUnless", (setting) => [texts(setting)]),
  ...ignored(`help_md help_heading display_order note warning effect complete deprecated deprecated_warn_at
    deprecated_remove_at hide_env_values hide_short_help hide_long_help`),
  ...unsupported("validate validate_error parse config sigil"),
};

const ENV_ORDER = ["env_fallback", "deprecated_env"];

/** Sorts the settings that name environment variables into the order in which they are tried. */
export const inEnvOrder = (settings: Setting[]): Setting[] =>
  settings.toSorted((a, b) => ENV_ORDER.indexOf(a.name) - ENV_ORDER.indexOf(b.name));
