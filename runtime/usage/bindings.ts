import { type Item, valueSpecOf } from "./names.ts";
import type { Condition, UsageArg } from "./spec.ts";

/** What one flag or argument ended up with. A switch holds `true` or `false`, and a count its number, as text. */
export interface Binding {
  values: string[];
  source: "argv" | "env" | "default";
  /** The variable that supplied it. */
  variable?: string;
  /** Cancelled by a later flag. It is kept so that its value is still checked and nothing refills it. */
  overridden?: boolean;
}

export type Bindings = Map<Item, Binding>;

/** The flags and arguments with their values, as the rules between them (conflicts, requires) need to query them. */
export class BoundItems {
  readonly bindings: Bindings;
  readonly items: Map<string, Item>;

  constructor(bindings: Bindings, items: Map<string, Item>) {
    this.bindings = bindings;
    this.items = items;
  }

  /** Whether the item has a value, from any source. */
  has(item: Item | undefined): boolean {
    const binding = item && this.bindings.get(item);
    return binding !== undefined && !binding.overridden;
  }

  /** Whether the user gave the item. A default does not count, nor does a variable that turns a switch off. */
  given(item: Item | undefined): boolean {
    const binding = item && this.bindings.get(item);
    if (!binding || binding.overridden || binding.source === "default") return false;
    const turnedOff =
      !valueSpecOf(item) && binding.source === "env" && ["false", "0"].includes(binding.values[0] ?? "");
    return !turnedOff;
  }

  givenValue(item: Item | undefined, value: string): boolean {
    const binding = item && this.bindings.get(item);
    return this.has(item) && binding?.source !== "default" && Boolean(binding?.values.includes(value));
  }

  holds({ selector, equals }: Condition): boolean {
    const item = this.items.get(selector);
    return equals === undefined ? this.given(item) : this.givenValue(item, equals);
  }
}

export const splitValue = (arg: UsageArg, word: string): string[] =>
  arg.delimiter ? word.split(arg.delimiter) : [word];
