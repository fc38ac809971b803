import { quoted, SpecError } from "../errors.ts";
import { labelOf } from "../names.ts";
import type { UsageArg, UsageFlag } from "../spec.ts";
import { readArg, VALUE } from "./arg.ts";
import { isHiddenAlias } from "./choices.ts";
import type { Setting } from "./document.ts";
import { ITEM, inEnvOrder } from "./item.ts";
import {
  add,
  applySettings,
  boolean,
  ignored,
  ownText,
  ownTexts,
  type SettingHandlers,
  set,
  text,
  texts,
  unsupported,
} from "./settings.ts";
import { addSpelling, checkSpelling, flagFromSignature } from "./signature.ts";

type Entry = SettingHandlers<UsageFlag>[string];

const valueFor = (flag: UsageFlag, { name, line }: Setting): UsageArg => {
  if (flag.value) return flag.value;
  throw new SpecError(line, `${quoted(name)} needs a flag that takes a value, like "${labelOf(flag)} <value>"`);
};

const withValue =
  (entry: Entry): Entry =>
  (flag, setting) => {
    if (setting.values[0] !== false) valueFor(flag, setting);
    entry(flag, setting);
  };

const onSwitch =
  (entry: Entry): Entry =>
  (flag, setting) => {
    if (flag.value && setting.values[0] !== false) {
      throw new SpecError(setting.line, `${quoted(setting.name)} is for switches, and ${labelOf(flag)} takes a value`);
    }
    entry(flag, setting);
  };

const repeatable: Entry = (flag, setting) => {
  if (boolean(setting)) flag.repeatable = true;
};

const alias: Entry = (flag, setting) => {
  const hidden = isHiddenAlias(setting);
  for (const spelling of ownTexts(setting)) {
    if (hidden) flag.hiddenAliases = [...(flag.hiddenAliases ?? []), checkSpelling(spelling, setting.line)];
    else addSpelling(flag, spelling, setting.line);
  }
};

const FLAG: SettingHandlers<UsageFlag> = {
  ...ITEM,
  ...Object.fromEntries(
    Object.entries(VALUE).map(([name, entry]): [string, Entry] => [
      name,
      (flag, setting) => entry(valueFor(flag, setting), setting),
    ]),
  ),
  alias,
  var: repeatable,
  count: onSwitch(repeatable),
  negate: onSwitch(set("negate", (setting) => checkSpelling(text(setting), setting.line))),
  bool_value: onSwitch(set("boolValue", boolean)),
  overrides: add("overrides", texts),
  exclusive: set("exclusive", boolean),
  require_equals: withValue(set("requireEquals", boolean)),
  value_optional: withValue(set("valueOptional", boolean)),
  default_missing: withValue(set("defaultMissing", text)),
  // `arg` is read before the rest, and without subcommands `global` has nothing to reach.
  ...ignored("arg global"),
  ...unsupported("action builtin"),
};

const RULES = ["defaultIf", "conflicts", "requires", "requiredIf", "requiredUnless"] as const;

/** A nested `arg` describes the value; its fallbacks are the flag's. */
const adoptValue = (flag: UsageFlag, node: Setting): void => {
  const { default: fallback, env, ...value } = readArg(node);
  if (RULES.some((rule) => value[rule]) || (value.doubleDash ?? "optional") !== "optional") {
    throw new SpecError(node.line, "a flag's `arg` takes neither `double_dash` nor rules about other flags");
  }
  flag.value = { ...flag.value, ...value };
  if (fallback) flag.default = fallback;
  if (env) flag.env = env;
};

/** On a flag that is variadic and not repeatable, bounds can only be meant for its run of values. */
const moveBounds = ({ min, max, ...flag }: UsageFlag, value: UsageArg): UsageFlag => ({
  ...flag,
  value: { ...value, ...(min === undefined ? {} : { min }), ...(max === undefined ? {} : { max }) },
});

export const readFlag = (node: Setting): UsageFlag => {
  const flag = flagFromSignature(ownText(node), node.line);
  for (const setting of node.settings) if (setting.name === "arg") adoptValue(flag, setting);
  applySettings(flag, inEnvOrder(node.settings), FLAG, "in a flag");
  return flag.value?.variadic && !flag.repeatable ? moveBounds(flag, flag.value) : flag;
};
