import { SpecError } from "../errors.ts";
import type { Item } from "../names.ts";
import type { UsageGroup, UsageSpec } from "../spec.ts";
import { readArg } from "./arg.ts";
import { readDocument, type Setting } from "./document.ts";
import { readFlag } from "./flag.ts";
import {
  add,
  applySettings,
  boolean,
  ignored,
  oneOf,
  ownTexts,
  type SettingHandlers,
  set,
  texts,
  unsupported,
} from "./settings.ts";
import { type DeclarationLines, verifySpec } from "./verify.ts";

export { SpecError };

const GROUP: SettingHandlers<UsageGroup> = {
  flag: add("members", texts),
  required: set("required", boolean),
  multiple: set("multiple", boolean),
};

/** A group's first value is its name, which nothing refers to. */
const readGroup = (node: Setting): UsageGroup => {
  const group = applySettings({ members: ownTexts(node).slice(1) }, node.settings, GROUP, "in a group");
  if (group.members.length < 2) throw new SpecError(node.line, "`group` takes a name and at least two members");
  return group;
};

const topLevel = (lines: DeclarationLines): SettingHandlers<UsageSpec> => {
  const placed =
    <T extends Item | UsageGroup>(read: (node: Setting) => T) =>
    (node: Setting): T[] => {
      const part = read(node);
      lines.set(part, node.line);
      return [part];
    };
  return {
    arg: add("args", placed(readArg)),
    flag: add("flags", placed(readFlag)),
    group: add("groups", placed(readGroup)),
    unknown_flags: set("unknownFlags", oneOf("error", "value")),
    args_override_self: set("refuseRepeats", (setting) => !boolean(setting)),
    dont_delimit_trailing_values: set("keepTrailingWhole", boolean),
    allow_missing_positional: set("allowMissingPositional", boolean),
    ...ignored(`name bin about long_about about_long about_md version long_version min_usage_version author license
      repository usage example before_help after_help before_long_help after_long_help before_help_long after_help_long
      help_template heading source_code_link_template complete effect output exit_code deprecated`),
    ...unsupported(
      `cmd default_subcommand external_subcommand subcommand_required subcommand_negates_reqs multicall mount
        subcommand_precedence_over_arg args_conflicts_with_subcommands`,
      "is not supported: a routine has no subcommands; use an arg with choices",
    ),
    ...unsupported(`include config flagset use clause restart_token arg_required_else_help disable_help
      disable_help_flag`),
  };
};

/**
 * Reads a usage spec, or throws a `SpecError`. A caller whose default is "error" owns its flags and merges them with
 * the arguments, so whatever the spec says, a switch refuses a value and a flag cannot share an argument's name.
 */
export const parseSpec = (kdl: string, defaults?: Pick<UsageSpec, "unknownFlags">): UsageSpec => {
  const strict = defaults?.unknownFlags === "error";
  const spec: UsageSpec = { args: [], flags: [], unknownFlags: strict ? "error" : "value" };
  const lines: DeclarationLines = new Map();
  applySettings(spec, readDocument(kdl), topLevel(lines), "in the usage spec");
  verifySpec(spec, lines, strict);
  if (strict && spec.unknownFlags === "value") spec.strictSwitches = true;
  return spec;
};
