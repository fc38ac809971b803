import { JouetError } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { type Invocation, parseInvocation } from "../../runtime/routine/invocation.ts";
import type { Routine } from "../../runtime/routine/routine.ts";

export const keyOf = ({ name }: { name: string }): string => name.replaceAll("-", "_");

const wordsOf = (name: string, value: unknown): string[] =>
  [value].flat().map((item) => {
    if (typeof item === "string" || typeof item === "number") return String(item);
    throw new JouetError("usage", `args.${name} must be a string, a number or a list of them`);
  });

/**
 * The automation's own words, with an API call's values filled in by name.
 * A flag's value is joined to it and the rest come after `--`, so that none can be read as a flag.
 * Only what the routine itself declares is filled, and that is never `--yes`.
 */
export const invocationOf = (
  routine: Routine,
  words: string[],
  given: Record<string, unknown> = {},
  env: Env = {},
): Invocation & { words: string[] } => {
  const wanted = new Map<string, string[]>();
  const valueFor = (key: string): unknown => (Object.hasOwn(given, key) ? (given[key] ?? undefined) : undefined);
  const take = (key: string): string[] => {
    if (valueFor(key) !== undefined) wanted.set(key, wordsOf(key, valueFor(key)));
    return wanted.get(key) ?? [];
  };
  const flags = routine.spec.flags.flatMap((flag) => {
    const [key, spelling] = [keyOf(flag), flag.long[0] ? `--${flag.long[0]}` : `-${flag.short[0]}`];
    if (flag.value) return take(key).map((word) => `${spelling}=${word}`);
    if (typeof (valueFor(key) ?? false) !== "boolean")
      throw new JouetError("usage", `args.${key} must be true or false`);
    return valueFor(key) ? [spelling] : [];
  });
  const positionals = routine.spec.args.flatMap((arg) => take(keyOf(arg)));
  const separator = positionals.length > 0 && !words.includes("--") ? ["--"] : [];

  const all = [...flags, ...words, ...separator, ...positionals];
  const invocation = parseInvocation(routine, all, env);
  if (invocation.wantsHelp) throw new JouetError("usage", "an automation's args cannot ask for help");
  for (const [key, expected] of wanted) {
    const got = [invocation.values[key]].flat();
    if (!expected.every((word) => got.includes(word)))
      throw new JouetError("usage", `args.${key} cannot be filled beside the automation's own args`);
  }
  return { ...invocation, words: all };
};
