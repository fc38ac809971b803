import type { UsageArg, UsageFlag, UsageSpec } from "./spec.ts";

export type Item = UsageFlag | UsageArg;

export const isFlag = (item: Item): item is UsageFlag => "long" in item;

/** The name under which a routine receives a value. */
export const keyOf = (name: string): string => name.replaceAll("-", "_");

/** What describes an item's values; nothing for a switch. */
export const valueSpecOf = (item: Item): UsageArg | undefined => (isFlag(item) ? item.value : item);

export const holdsList = (item: Item): boolean =>
  Boolean(isFlag(item) ? item.value && (item.repeatable || item.value.variadic) : item.variadic);

export const shownSpellings = (flag: UsageFlag): string[] => [
  ...flag.short.map((letter) => `-${letter}`),
  ...flag.long.map((name) => `--${name}`),
  ...(flag.negate ? [flag.negate] : []),
];

export const allSpellings = (flag: UsageFlag): string[] => [...shownSpellings(flag), ...(flag.hiddenAliases ?? [])];

export const flagsBySpelling = (spec: UsageSpec): Map<string, UsageFlag> =>
  new Map(spec.flags.flatMap((flag) => allSpellings(flag).map((spelling) => [spelling, flag] as const)));

export const itemsBySelector = (spec: UsageSpec): Map<string, Item> =>
  new Map<string, Item>([...spec.args.map((arg) => [arg.name, arg] as const), ...flagsBySpelling(spec)]);

/** The flags to show and suggest: those not hidden, then `-h, --help` as far as the spec leaves those spellings free. */
export const shownFlags = (spec: UsageSpec): UsageFlag[] => {
  const taken = flagsBySpelling(spec);
  const short = taken.has("-h") ? [] : ["h"];
  const long = taken.has("--help") ? [] : ["help"];
  const help = short.length + long.length > 0 ? [{ name: "help", short, long, help: "Print help" }] : [];
  return [...spec.flags.filter((flag) => !flag.hide), ...help];
};

/** `<file>`, `[files]...` or `<start> <end>`. */
export const placeholder = (arg: UsageArg, required: boolean): string => {
  const wrap = (name: string): string => (required ? `<${name}>` : `[${name}]`);
  return arg.labels ? arg.labels.map(wrap).join(" ") : `${wrap(arg.name)}${arg.variadic ? "..." : ""}`;
};

/** How a message names an item: `--jobs` or `<file>`. */
export const labelOf = (item: Item): string => {
  if (!isFlag(item)) return `<${item.name}>`;
  return item.long.length > 0 ? `--${item.long[0]}` : `-${item.short[0]}`;
};
