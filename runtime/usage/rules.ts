import type { Binding, BoundItems } from "./bindings.ts";
import { ArgvError, didYouMean, quoted } from "./errors.ts";
import { type Item, isFlag, labelOf, valueSpecOf } from "./names.ts";
import { outOfBounds } from "./refusals.ts";
import type { Condition, UsageGroup, UsageSpec } from "./spec.ts";

type Rule = (item: Item, outcome: BoundItems) => ArgvError | undefined;

const sourced = (item: Item, binding: Binding | undefined): string =>
  binding?.variable ? `${labelOf(item)} (from $${binding.variable})` : labelOf(item);

const conflict = (a: Item, b: Item, { bindings }: BoundItems): ArgvError =>
  new ArgvError(
    "conflicting_flags",
    `${sourced(a, bindings.get(a))} cannot be used with ${sourced(b, bindings.get(b))}`,
  );

const missing = (item: Item, reason: string): ArgvError =>
  new ArgvError(
    isFlag(item) ? "missing_required_flag" : "missing_required_arg",
    `${labelOf(item)} is required${reason}`,
  );

const describe = ({ selector, equals }: Condition): string =>
  `${selector} is ${equals === undefined ? "given" : quoted(equals)}`;

const choices: Rule = (item, { bindings }) => {
  const [value, binding] = [valueSpecOf(item), bindings.get(item)];
  if (!value?.choices || value.openChoices || !binding) return undefined;
  const fold = (text: string): string => (value.ignoreCase ? text.toLowerCase() : text);
  const accepted = new Set([...value.choices, ...(value.hiddenChoices ?? [])].map(fold));
  const wrong = binding.values.find((text) => !accepted.has(fold(text)));
  if (wrong === undefined) return undefined;
  const message = `${sourced(item, binding)} must be one of ${value.choices.join(", ")}, but was given ${quoted(wrong)}`;
  return new ArgvError("invalid_choice", message, didYouMean(wrong, value.choices));
};

const bounds: Rule = (item, outcome) => {
  const values = outcome.has(item) ? outcome.bindings.get(item)?.values : undefined;
  return values && outOfBounds(item, item, valueSpecOf(item) ? values.length : Number(values[0]));
};

const conflicts: Rule = (item, outcome) => {
  if (!outcome.given(item)) return undefined;
  const named = (item.conflicts ?? []).map((selector) => outcome.items.get(selector));
  const others = isFlag(item) && item.exclusive ? [...outcome.bindings.keys()] : named;
  const other = others.find((other) => other !== item && outcome.given(other));
  return other && conflict(item, other, outcome);
};

const required: Rule = (item, outcome) => {
  // An overridden flag has a binding too: it was given, and something else stands in for it.
  if (outcome.bindings.has(item)) return undefined;
  const met = item.requiredIf?.find((all) => all.every((condition) => outcome.holds(condition)));
  if (met) return missing(item, ` when ${met.map(describe).join(" and ")}`);
  if (!item.requiredUnless?.length) return item.required ? missing(item, "") : undefined;
  if (item.requiredUnless.some((all) => all.every((selector) => outcome.holds({ selector })))) return undefined;
  return missing(item, ` without ${item.requiredUnless.map((all) => all.join(" and ")).join(" or ")}`);
};

const requires: Rule = (item, outcome) => {
  for (const { selector, when } of item.requires ?? []) {
    const other = outcome.items.get(selector);
    const applies = when === undefined ? outcome.given(item) : outcome.givenValue(item, when);
    if (applies && other && !outcome.has(other)) {
      return missing(other, ` when ${describe({ selector: labelOf(item), equals: when })}`);
    }
  }
  return undefined;
};

const groupError = (group: UsageGroup, outcome: BoundItems, alone: boolean): ArgvError | undefined => {
  const members = [...new Set(group.members.flatMap((selector) => outcome.items.get(selector) ?? []))];
  const [first, second] = members.filter((member) => outcome.given(member));
  if (first && second && !group.multiple) return conflict(first, second, outcome);
  if (!group.required || alone || members.some((member) => outcome.has(member))) return undefined;
  return new ArgvError("missing_required_flag", `one of ${members.map(labelOf).join(", ")} is required`);
};

/** Throws the first rule that the finished command line breaks. */
export const checkRules = (spec: UsageSpec, outcome: BoundItems): void => {
  // An exclusive flag must stand alone, so nothing else can be demanded beside it.
  const alone = spec.flags.some((flag) => flag.exclusive && outcome.given(flag));
  for (const rule of [choices, bounds, conflicts, ...(alone ? [] : [required, requires])]) {
    for (const item of [...spec.args, ...spec.flags]) {
      const error = rule(item, outcome);
      if (error) throw error;
    }
  }
  for (const group of spec.groups ?? []) {
    const error = groupError(group, outcome, alone);
    if (error) throw error;
  }
};
