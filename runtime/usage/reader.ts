import { type Binding, type Bindings, splitValue } from "./bindings.ts";
import { ArgvError, quoted } from "./errors.ts";
import { flagsBySpelling, holdsList, type Item } from "./names.ts";
import {
  missingValue,
  needsDoubleDash,
  outOfBounds,
  switchGivenValue,
  unexpectedArg,
  unknownFlag,
} from "./refusals.ts";
import type { UsageArg, UsageFlag, UsageSpec } from "./spec.ts";
import { type FlagToken, isFlagLike, isNegativeNumber, mentionsIn } from "./tokens.ts";

/** An occurrence of a flag that can still take a value. */
interface OpenFlag {
  flag: UsageFlag;
  value: UsageArg;
  taken: number;
}

/** For each flag, those that it cancels; `overrides` works both ways. */
const rivalsOf = (spec: UsageSpec, flags: Map<string, UsageFlag>): Map<UsageFlag, Set<UsageFlag>> => {
  const rivals = new Map(spec.flags.map((flag) => [flag, new Set<UsageFlag>()]));
  for (const flag of spec.flags) {
    for (const selector of flag.overrides ?? []) {
      const other = flags.get(selector);
      if (!other || other === flag) continue;
      rivals.get(flag)?.add(other);
      rivals.get(other)?.add(flag);
    }
  }
  return rivals;
};

/**
 * Binds words to flags and arguments in one pass from the left. It reads on after a mistake and keeps the first,
 * so that a later `--help` still counts and completion can use it on a half-typed line.
 */
export class ArgvReader {
  readonly bindings: Bindings = new Map();
  readonly flags: Map<string, UsageFlag>;
  help = false;
  error: ArgvError | undefined;
  open: OpenFlag | undefined;
  flagsEnded = false;

  private readonly spec: UsageSpec;
  private readonly rivals: Map<UsageFlag, Set<UsageFlag>>;
  private separated = false;
  private position = 0;

  constructor(spec: UsageSpec) {
    this.spec = spec;
    this.flags = flagsBySpelling(spec);
    this.rivals = rivalsOf(spec, this.flags);
  }

  /** The argument that the next plain word is offered to. */
  get nextArg(): UsageArg | undefined {
    return this.spec.args[this.position];
  }

  /** The argument that takes the next plain word, unless it is still waiting for `--`. */
  get readyArg(): UsageArg | undefined {
    return this.nextArg?.doubleDash === "required" && !this.separated ? undefined : this.nextArg;
  }

  read(word: string): void {
    if (this.open && this.offerToFlag(this.open, word)) return;
    if (word === this.nextArg?.terminator) this.position++;
    else if (word === "--" && this.expectsSeparator()) this.readSeparator();
    else if (this.flagsEnded || !isFlagLike(word) || this.isNumberFor(this.nextArg, word)) this.readPositional(word);
    else this.readFlags(word);
  }

  finish(): void {
    if (this.open) this.close(this.open, undefined);
  }

  /** Records the first mistake. It takes a function, so that no message is built for later ones. */
  private refuse(error: () => ArgvError | undefined): void {
    this.error ??= error();
  }

  private isNumberFor(arg: UsageArg | undefined, word: string): boolean {
    return Boolean(arg?.allowNegativeNumbers) && isNegativeNumber(word) && !this.flags.has(word);
  }

  private append(item: Item, values: string[]): Binding {
    const binding = this.bindings.get(item) ?? { values: [], source: "argv" };
    for (const value of values) binding.values.push(value);
    this.bindings.set(item, binding);
    return binding;
  }

  private argAfterSeparator(): number {
    return this.spec.args.findIndex((arg, index) => index >= this.position && arg.doubleDash === "required");
  }

  /** Once flags have ended `--` is a value, unless an argument can be reached no other way. */
  private expectsSeparator(): boolean {
    return !this.flagsEnded || (!this.separated && this.argAfterSeparator() >= 0);
  }

  private readSeparator(): void {
    this.flagsEnded = true;
    if (this.nextArg?.doubleDash === "preserve") {
      this.readPositional("--");
      return;
    }
    this.separated = true;
    this.position = Math.max(this.position, this.argAfterSeparator());
  }

  private readPositional(word: string): void {
    const { nextArg, readyArg: arg, spec } = this;
    if (!arg) {
      this.refuse(() => (nextArg ? needsDoubleDash(nextArg, word) : unexpectedArg(spec, word)));
      return;
    }
    if (arg.doubleDash === "automatic") this.flagsEnded = true;
    const { values } = this.append(arg, this.flagsEnded && spec.keepTrailingWhole ? [word] : splitValue(arg, word));
    if (!arg.variadic || values.length >= (arg.max ?? Infinity)) this.position++;
  }

  private readFlags(word: string): void {
    const mentions = mentionsIn(word, this.flags);
    if (mentions) for (const mention of mentions) this.readFlag(mention);
    else if (this.spec.unknownFlags === "value" || this.nextArg?.allowHyphenValues) this.readPositional(word);
    else this.refuse(() => unknownFlag(this.spec, word));
  }

  private readFlag({ flag, spelling, attached }: FlagToken): void {
    if (!flag) {
      this.help = true;
      return;
    }
    for (const rival of this.rivals.get(flag) ?? []) {
      const binding = this.bindings.get(rival);
      if (binding) binding.overridden = true;
    }
    if (this.bindings.get(flag)?.overridden) this.bindings.delete(flag);
    if (!flag.value) {
      this.setSwitch(flag, spelling, attached);
      return;
    }
    if (!holdsList(flag) && this.bindings.delete(flag)) this.refuseRepeat(spelling);
    this.open = { flag, value: flag.value, taken: 0 };
    if (attached !== undefined) this.take(this.open, attached);
    else if (flag.requireEquals) this.close(this.open, undefined);
  }

  private refuseRepeat(spelling: string): void {
    if (this.spec.refuseRepeats) this.refuse(() => new ArgvError("duplicate_flag", `${spelling} was given twice`));
  }

  private setSwitch(flag: UsageFlag, spelling: string, attached: string | undefined): void {
    if (attached !== undefined) this.refuse(() => this.switchValueError(flag, spelling, attached));
    const on = (spelling === flag.negate) === (flag.boolValue === true && attached === "false");
    const before = this.bindings.get(flag)?.values[0];
    const value = String(flag.repeatable ? (on ? Number(before ?? 0) + 1 : 0) : on);
    if (!flag.repeatable && before === value) this.refuseRepeat(spelling);
    this.bindings.set(flag, { values: [value], source: "argv" });
  }

  /** The error for a value on a switch. The usage grammar would drop it, and read `--yes=false` as yes. */
  private switchValueError(flag: UsageFlag, spelling: string, value: string): ArgvError | undefined {
    if (!flag.boolValue) {
      const strict = this.spec.unknownFlags === "error" || this.spec.strictSwitches;
      return strict ? switchGivenValue(spelling, value) : undefined;
    }
    if (value === "true" || value === "false") return undefined;
    return new ArgvError("invalid_choice", `${spelling} must be true or false, but was given ${quoted(value)}`);
  }

  /** Whether the open flag used the word up. */
  private offerToFlag(open: OpenFlag, word: string): boolean {
    const { value, taken } = open;
    const ends = word === value.terminator;
    const fits =
      !isFlagLike(word) || this.isNumberFor(value, word) || (taken === 0 && value.allowHyphenValues === true);
    if (fits && !ends) this.take(open, word);
    else this.close(open, ends ? undefined : word);
    return fits || ends;
  }

  private take(open: OpenFlag, word: string): void {
    const values = splitValue(open.value, word);
    this.append(open.flag, values);
    open.taken += values.length;
    if (!open.value.variadic || open.taken >= (open.value.max ?? Infinity)) this.close(open, undefined);
  }

  private close({ flag, value, taken }: OpenFlag, next: string | undefined): void {
    this.open = undefined;
    if (taken > 0) this.refuse(() => outOfBounds(flag, value, taken));
    else if (flag.defaultMissing !== undefined) this.append(flag, splitValue(value, flag.defaultMissing));
    else if (flag.valueOptional) this.append(flag, []);
    else this.refuse(() => missingValue(flag, value, next));
  }
}
