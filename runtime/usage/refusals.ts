import { plural } from "../base/text/words.ts";
import { ArgvError, didYouMean, quoted } from "./errors.ts";
import { flagsBySpelling, type Item, labelOf, placeholder, shownFlags, shownSpellings } from "./names.ts";
import type { UsageArg, UsageFlag, UsageSpec } from "./spec.ts";
import { isFlagLike, isNegativeNumber, splitAttached } from "./tokens.ts";

const suggestFlag = (spec: UsageSpec, word: string): string | undefined =>
  didYouMean(splitAttached(word)[0], shownFlags(spec).flatMap(shownSpellings));

export const switchGivenValue = (spelling: string, value: string): ArgvError =>
  new ArgvError(
    "unexpected_flag_value",
    `${spelling} takes no value, but was given ${quoted(value)}`,
    `write ${spelling} alone, or leave it out`,
  );

export const unknownFlag = (spec: UsageSpec, word: string): ArgvError => {
  const [spelling, attached] = splitAttached(word);
  if (attached !== undefined && flagsBySpelling(spec).has(spelling)) {
    const { message, hint } = switchGivenValue(spelling, attached);
    return new ArgvError("unknown_flag", message, hint);
  }
  const asValue =
    spec.args.length > 0 && isNegativeNumber(word) ? "to pass it as a value, put `--` before it" : undefined;
  return new ArgvError("unknown_flag", `unknown flag ${quoted(spelling)}`, suggestFlag(spec, word) ?? asValue);
};

export const unexpectedArg = (spec: UsageSpec, word: string): ArgvError =>
  new ArgvError(
    "unexpected_arg",
    `unexpected argument ${quoted(word)}`,
    isFlagLike(word) ? suggestFlag(spec, word) : undefined,
  );

export const needsDoubleDash = (arg: UsageArg, word: string): ArgvError =>
  new ArgvError("arg_requires_double_dash", `${labelOf(arg)} goes after \`--\`, but ${quoted(word)} came before it`);

/** `next` is the word that came instead of the value. */
export const missingValue = (flag: UsageFlag, value: UsageArg, next: string | undefined): ArgvError => {
  const [label, wanted] = [labelOf(flag), placeholder(value, true)];
  const attach = flag.requireEquals ? "attach it" : "attach a value that starts with a dash";
  const hint = flag.requireEquals || next !== undefined ? `${attach}: ${label}=${wanted}` : undefined;
  return new ArgvError("missing_flag_value", `${label} needs a value: ${wanted}`, hint);
};

/** The error for `count` values where `bounds` allows fewer or needs more. */
export const outOfBounds = (item: Item, { min = 0, max = Infinity }: Item, count: number): ArgvError | undefined => {
  const given = `but was given ${count}`;
  if (count < min)
    return new ArgvError("var_too_few", `${labelOf(item)} needs at least ${plural(min, "value")}, ${given}`);
  if (count > max)
    return new ArgvError("var_too_many", `${labelOf(item)} takes at most ${plural(max, "value")}, ${given}`);
  return undefined;
};
