import type { Env } from "../base/host.ts";
import { type Binding, type Bindings, type BoundItems, splitValue } from "./bindings.ts";
import { type Item, isFlag, valueSpecOf } from "./names.ts";
import type { UsageSpec } from "./spec.ts";

const TRUE = ["1", "true", "True", "TRUE"];

const valuesFrom = (item: Item, texts: string[]): string[] => {
  const value = valueSpecOf(item);
  if (value) return texts.flatMap((text) => splitValue(value, text));
  const [text = ""] = texts;
  const on = TRUE.includes(text);
  if (!isFlag(item) || !item.repeatable) return [String(on)];
  return [String(Number(/^\d{1,9}$/.test(text) ? text : on))];
};

const fromEnv = (item: Item, env: Env): Binding | undefined => {
  const variable = item.env?.find((name) => typeof env[name] === "string");
  if (variable === undefined) return undefined;
  return { values: valuesFrom(item, [env[variable] ?? ""]), source: "env", variable };
};

const fromDefault = (item: Item, outcome: BoundItems): Binding | undefined => {
  const conditional = item.defaultIf?.find(({ when }) => outcome.holds(when));
  const texts = conditional ? [conditional.value] : item.default;
  return texts?.length ? { values: valuesFrom(item, texts), source: "default" } : undefined;
};

/** Fills what the command line left empty. Every variable comes before any default, which may depend on one. */
export const applyFallbacks = (items: Item[], outcome: BoundItems, env: Env): void => {
  for (const source of [(item: Item) => fromEnv(item, env), (item: Item) => fromDefault(item, outcome)]) {
    for (const item of items) {
      const binding = outcome.bindings.has(item) ? undefined : source(item);
      if (binding) outcome.bindings.set(item, binding);
    }
  }
};

/** Moves words along, so that with `[a] <b>` a single word is `b`. */
export const favourRequiredArgs = (spec: UsageSpec, bindings: Bindings): void => {
  const args = spec.args.filter((arg) => arg.doubleDash !== "required");
  const filled = args.flatMap((arg) => bindings.get(arg) ?? []);
  if (args.some((arg) => arg.variadic && bindings.has(arg))) return;
  let spare = filled.length - args.filter((arg) => arg.required).length;
  for (const arg of args) {
    const binding = arg.required || spare-- > 0 ? filled.shift() : undefined;
    if (binding) bindings.set(arg, binding);
    else bindings.delete(arg);
  }
};
