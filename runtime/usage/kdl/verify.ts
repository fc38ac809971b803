import { didYouMean, quoted, SpecError } from "../errors.ts";
import { allSpellings, holdsList, type Item, isFlag, itemsBySelector, keyOf, labelOf, valueSpecOf } from "../names.ts";
import type { UsageGroup, UsageSpec } from "../spec.ts";

/** Where each part of a spec was declared, in the order written. */
export type DeclarationLines = Map<Item | UsageGroup, number>;

/** Routines get these after their spec is read, so their rules may name them. */
const ADDED_FLAGS = ["--json", "--yes", "--dry-run"];

const boundsFault = ({ min, max }: Item, many: boolean | undefined): string | undefined => {
  if (!many && (min !== undefined || max !== undefined)) return "needs var=#true to have `var_min` or `var_max`";
  return (max ?? Infinity) < Math.max(min ?? 1, 1)
    ? "needs a `var_max` of at least 1 and at least `var_min`"
    : undefined;
};

const switchFault = (item: Item): string | undefined => {
  if (!isFlag(item) || item.value) return undefined;
  if (item.boolValue && item.repeatable) return "cannot both count and have `bool_value`";
  const defaults = [...(item.default ?? []), ...(item.defaultIf ?? []).map(({ value }) => value)];
  const valid = item.repeatable ? /^(\d{1,9}|true|false)$/ : /^(true|false|0|1)$/;
  if (defaults.every((value) => valid.test(value))) return undefined;
  return `takes no value, so its default must be ${item.repeatable ? "a whole number" : "#true or #false"}`;
};

/** Why an item's settings make no sense together. */
const faultOf = (item: Item): string | undefined => {
  const value = valueSpecOf(item);
  if (value?.delimiter && !holdsList(item)) return "needs var=#true to have a `delimiter`";
  if (value?.terminator !== undefined && !value.variadic)
    return "needs a value like <x>... to have a `value_terminator`";
  if ((item.default?.length ?? 0) > 1 && !holdsList(item)) return "needs var=#true to have several defaults";
  const valueFault = value && boundsFault(value, value.variadic || (isFlag(item) && Boolean(value.delimiter)));
  return valueFault ?? (isFlag(item) ? (boundsFault(item, item.repeatable) ?? switchFault(item)) : undefined);
};

const selectorsOf = (part: Item | UsageGroup): string[] => {
  if ("members" in part) return part.members;
  return [
    ...(part.conflicts ?? []),
    ...((isFlag(part) && part.overrides) || []),
    ...(part.requiredUnless ?? []).flat(),
    ...[
      ...(part.requires ?? []),
      ...(part.requiredIf ?? []).flat(),
      ...(part.defaultIf ?? []).map(({ when }) => when),
    ].map(({ selector }) => selector),
  ];
};

const claimNames = (item: Item, line: number, taken: Map<string, string>, oneNamespace: boolean): void => {
  const claim = (key: string, label: string): void => {
    const earlier = taken.get(key);
    if (earlier === label) throw new SpecError(line, `${label} is declared twice`);
    if (earlier) throw new SpecError(line, `${label} and ${earlier} would both be read as ${quoted(keyOf(item.name))}`);
    taken.set(key, label);
  };
  if (isFlag(item)) for (const spelling of allSpellings(item)) claim(spelling, spelling);
  claim(`${oneNamespace || isFlag(item) ? "value" : "arg"} ${keyOf(item.name)}`, labelOf(item));
};

/** Checks what no single setting can. With `oneNamespace`, a flag and an argument cannot share a name. */
export const verifySpec = (spec: UsageSpec, lines: DeclarationLines, oneNamespace: boolean): void => {
  const known = new Set([...itemsBySelector(spec).keys(), ...ADDED_FLAGS]);
  const taken = new Map<string, string>();
  for (const [part, line] of lines) {
    const stray = selectorsOf(part).find((selector) => !known.has(selector));
    if (stray !== undefined) {
      const hint = didYouMean(stray, known);
      throw new SpecError(line, `${quoted(stray)} names no flag or argument${hint ? `; ${hint}` : ""}`);
    }
    if ("members" in part) continue;
    claimNames(part, line, taken, oneNamespace);
    const fault = faultOf(part);
    if (fault) throw new SpecError(line, `${labelOf(part)} ${fault}`);
  }
};
