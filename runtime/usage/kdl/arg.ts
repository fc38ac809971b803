import { SpecError } from "../errors.ts";
import type { UsageArg } from "../spec.ts";
import { readChoices } from "./choices.ts";
import type { Setting } from "./document.ts";
import { ITEM, inEnvOrder } from "./item.ts";
import { applySettings, boolean, oneOf, ownText, type SettingHandlers, set, text } from "./settings.ts";
import { argFromSignature } from "./signature.ts";

const character = (setting: Setting): string => {
  if ([...text(setting)].length !== 1) throw new SpecError(setting.line, "`delimiter` takes one character");
  return text(setting);
};

/** What describes values, and so may be written on a flag that takes them as well as on an argument. */
export const VALUE: SettingHandlers<UsageArg> = {
  choices: readChoices,
  delimiter: set("delimiter", character),
  value_terminator: set("terminator", text),
  allow_hyphen_values: set("allowHyphenValues", boolean),
  allow_negative_numbers: set("allowNegativeNumbers", boolean),
};

const ARG: SettingHandlers<UsageArg> = {
  ...ITEM,
  ...VALUE,
  var: set("variadic", boolean),
  double_dash: set("doubleDash", oneOf("optional", "required", "preserve", "automatic")),
};

export const readArg = (node: Setting): UsageArg =>
  applySettings(argFromSignature(ownText(node), node.line), inEnvOrder(node.settings), ARG, "in an arg");
