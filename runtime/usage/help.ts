import { type Item, labelOf, placeholder, shownFlags, shownSpellings, valueSpecOf } from "./names.ts";
import type { UsageArg, UsageFlag, UsageSpec } from "./spec.ts";

export interface HelpPage {
  /** As it is typed: `joue triage`. */
  command: string;
  about: string;
  help?: string | undefined;
  spec: UsageSpec;
}

const mustBeGiven = (item: Item): boolean => Boolean(item.required) && !item.default?.length;

const argLabel = (arg: UsageArg): string => placeholder(arg, mustBeGiven(arg));

const argSynopsis = (arg: UsageArg): string => {
  if (arg.doubleDash !== "required") return argLabel(arg);
  return mustBeGiven(arg) ? `-- ${argLabel(arg)}` : `[-- ${placeholder(arg, true)}]`;
};

const valueSuffix = ({ value, requireEquals, valueOptional, defaultMissing }: UsageFlag): string => {
  if (!value) return "";
  const optional = valueOptional || defaultMissing !== undefined;
  if (!requireEquals) return ` ${placeholder(value, !optional)}`;
  return optional ? `[=${placeholder(value, true)}]` : `=${placeholder(value, true)}`;
};

/** Long names line up whether or not a short one comes first. */
const flagLabel = (flag: UsageFlag): string =>
  `${flag.short.length > 0 ? "" : "    "}${shownSpellings(flag).join(", ")}${valueSuffix(flag)}`;

const description = (item: Item): string => {
  const notes = [
    ["choices", valueSpecOf(item)?.choices],
    ["default", item.default],
    ["env", item.env],
  ] as const;
  const shown = notes.flatMap(([note, values]) =>
    values?.length && !item.hideNotes?.includes(note)
      ? `[${note}: ${values.map((value) => value || '""').join(", ")}]`
      : [],
  );
  return [item.help?.trim(), ...shown].filter(Boolean).join(" ");
};

const section = <I extends Item>(title: string, items: I[], label: (item: I) => string): string => {
  if (items.length === 0) return "";
  const width = Math.max(...items.map((item) => label(item).length));
  const rows = items.flatMap((item) =>
    description(item)
      .split("\n")
      .map((line, index) => `  ${(index === 0 ? label(item) : "").padEnd(width)}  ${line}`.trimEnd()),
  );
  return [`${title}:`, ...rows].join("\n");
};

/** The text of `--help`, without a final newline. */
export const renderHelp = ({ command, about, help, spec }: HelpPage): string => {
  const args = spec.args.filter((arg) => !arg.hide);
  const flags = shownFlags(spec);
  const needed = flags.filter(mustBeGiven).map((flag) => `${labelOf(flag)}${valueSuffix(flag)}`);
  const usage = ["Usage:", command, "[FLAGS]", ...needed, ...args.map(argSynopsis)].join(" ");
  return [about, help?.trimEnd(), usage, section("Arguments", args, argLabel), section("Flags", flags, flagLabel)]
    .filter(Boolean)
    .join("\n\n");
};
