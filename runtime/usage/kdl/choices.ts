import { SpecError } from "../errors.ts";
import type { UsageArg } from "../spec.ts";
import type { Setting } from "./document.ts";
import { applySettings, boolean, ownText, ownTexts, type SettingHandlers, set, text, unsupported } from "./settings.ts";

/** Whether an `alias` node says `hide=#true`. */
export const isHiddenAlias = (alias: Setting): boolean =>
  applySettings<{ hide?: boolean }>({}, alias.settings, { hide: set("hide", boolean) }, "in an alias").hide ?? false;

const accept = (arg: UsageArg, words: string[], hidden: boolean): void => {
  arg.choices = [...(arg.choices ?? []), ...(hidden ? [] : words)];
  if (hidden) arg.hiddenChoices = [...(arg.hiddenChoices ?? []), ...words];
};

interface Choice {
  help?: string;
  hide?: boolean;
  aliases: Setting[];
}

const CHOICE: SettingHandlers<Choice> = {
  help: set("help", text),
  hide: set("hide", boolean),
  alias: (choice, alias) => choice.aliases.push(alias),
};

const readChoice = (arg: UsageArg, node: Setting): void => {
  const { help, hide = false, aliases } = applySettings<Choice>({ aliases: [] }, node.settings, CHOICE, "in a choice");
  accept(arg, [ownText(node)], hide);
  for (const alias of aliases) accept(arg, ownTexts(alias), isHiddenAlias(alias) || hide);
  if (help) arg.choiceHelp = [...(arg.choiceHelp ?? []), { choice: ownText(node), help }];
};

const CHOICES: SettingHandlers<UsageArg> = {
  choice: readChoice,
  ignore_case: set("ignoreCase", boolean),
  strict: set("openChoices", (setting) => !boolean(setting)),
  ...unsupported("env run", "is not supported in `choices`; list them"),
};

export const readChoices = (arg: UsageArg, node: Setting): void => {
  accept(arg, ownTexts(node), false);
  applySettings(arg, node.settings, CHOICES, "in `choices`");
  if (!arg.choices?.length && !arg.hiddenChoices) throw new SpecError(node.line, "`choices` takes at least one value");
};
