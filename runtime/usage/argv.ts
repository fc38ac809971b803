import type { Env } from "../base/host.ts";
import { type Bindings, BoundItems } from "./bindings.ts";
import { applyFallbacks, favourRequiredArgs } from "./fallbacks.ts";
import { holdsList, type Item, itemsBySelector, keyOf } from "./names.ts";
import { ArgvReader } from "./reader.ts";
import { checkRules } from "./rules.ts";
import type { UsageFlag, UsageSpec } from "./spec.ts";

export { ArgvError, type ArgvErrorKind } from "./errors.ts";

export type Value = string | string[] | boolean | number;

/** Values by declared name, in objects without a prototype. What was not given is absent. */
export interface ParsedArgv {
  /** Help was asked for: nothing was checked, and only what the words themselves gave is here. */
  help: boolean;
  args: Record<string, string | string[]>;
  flags: Record<string, Value>;
}

const recordOf = <T>(entries: [string, T][]): Record<string, T> =>
  Object.setPrototypeOf(Object.fromEntries(entries), null);

const textValue = (item: Item, values: string[]): string | string[] => (holdsList(item) ? values : (values[0] ?? ""));

const flagValue = (flag: UsageFlag, values: string[]): Value => {
  if (flag.value) return textValue(flag, values);
  return flag.repeatable ? Number(values[0]) : values[0] === "true";
};

const collect = <I extends Item, T>(
  items: I[],
  bindings: Bindings,
  convert: (item: I, values: string[]) => T,
): Record<string, T> =>
  recordOf(
    items.flatMap((item): [string, T][] => {
      const binding = bindings.get(item);
      return binding && !binding.overridden ? [[item.name, convert(item, binding.values)]] : [];
    }),
  );

/** Matches a command line against a spec, or throws an `ArgvError`. */
export const parseArgv = (spec: UsageSpec, argv: readonly string[], env: Env): ParsedArgv => {
  const reader = new ArgvReader(spec);
  for (const word of argv) reader.read(word);
  reader.finish();
  const { bindings, help, error } = reader;
  if (!help) {
    if (error) throw error;
    if (spec.allowMissingPositional) favourRequiredArgs(spec, bindings);
    const outcome = new BoundItems(bindings, itemsBySelector(spec));
    applyFallbacks([...spec.args, ...spec.flags], outcome, env);
    checkRules(spec, outcome);
  }
  return { help, args: collect(spec.args, bindings, textValue), flags: collect(spec.flags, bindings, flagValue) };
};

/** What `run(args)` receives: arguments and flags together, `-` written `_`. */
export const valuesOf = ({ args, flags }: ParsedArgv): Record<string, Value> =>
  recordOf([...Object.entries(args), ...Object.entries(flags)].map(([name, value]) => [keyOf(name), value]));
