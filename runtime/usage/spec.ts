/** What a routine or a command takes on its command line. Plain data, so that it survives JSON. */
export interface UsageSpec {
  args: UsageArg[];
  flags: UsageFlag[];
  /** What becomes of a word that looks like a flag and names none. */
  unknownFlags: "error" | "value";
  /** Refuse `--switch=value` even though unknown flags are values. */
  strictSwitches?: boolean | undefined;
  /** A flag that holds one value may be given only once. */
  refuseRepeats?: boolean | undefined;
  /** Words after `--` are not split at a delimiter. */
  keepTrailingWhole?: boolean | undefined;
  /** Optional arguments give way to required ones after them. */
  allowMissingPositional?: boolean | undefined;
  groups?: UsageGroup[] | undefined;
}

/** What flags and arguments share. A selector is a flag with its dashes, or an argument's name. */
export interface UsageItem {
  name: string;
  help?: string | undefined;
  hide?: boolean | undefined;
  /** Notes that the help leaves out. */
  hideNotes?: ("default" | "env" | "choices")[] | undefined;
  required?: boolean | undefined;
  /** Bounds on the number of values; on a flag's value, for each occurrence. */
  min?: number | undefined;
  max?: number | undefined;
  /** Variables to fall back on; the first that is set wins. */
  env?: string[] | undefined;
  default?: string[] | undefined;
  defaultIf?: { when: Condition; value: string }[] | undefined;
  /** Selectors that cannot be given with this one. */
  conflicts?: string[] | undefined;
  /** Selectors that need a value when this one is given, or is given the value `when`. */
  requires?: { selector: string; when?: string | undefined }[] | undefined;
  /** Required when every condition of any one list holds. */
  requiredIf?: Condition[][] | undefined;
  /** Required unless every selector of any one list is given. */
  requiredUnless?: string[][] | undefined;
}

export interface Condition {
  selector: string;
  equals?: string | undefined;
}

/** A positional argument, or the value that a flag takes. */
export interface UsageArg extends UsageItem {
  variadic?: boolean | undefined;
  /** A name for each value, as in `<start> <end>`. */
  labels?: string[] | undefined;
  choices?: readonly string[] | undefined;
  /** Accepted like `choices`, but never shown. */
  hiddenChoices?: string[] | undefined;
  choiceHelp?: { choice: string; help: string }[] | undefined;
  /** The choices are only suggestions. */
  openChoices?: boolean | undefined;
  ignoreCase?: boolean | undefined;
  delimiter?: string | undefined;
  /** The word that ends a variadic. */
  terminator?: string | undefined;
  doubleDash?: "optional" | "required" | "preserve" | "automatic" | undefined;
  allowHyphenValues?: boolean | undefined;
  allowNegativeNumbers?: boolean | undefined;
}

/** Its `name` is the first long name, else the first short one, without dashes. */
export interface UsageFlag extends UsageItem {
  long: string[];
  short: string[];
  /** More spellings, with their dashes, that are never shown. */
  hiddenAliases?: string[] | undefined;
  /** The spelling that turns a switch off, with its dashes. */
  negate?: string | undefined;
  /** Collects its values, or counts if it is a switch. */
  repeatable?: boolean | undefined;
  /** Absent on a switch. */
  value?: UsageArg | undefined;
  /** Selectors of flags that this one cancels and is cancelled by: the last given wins. */
  overrides?: string[] | undefined;
  exclusive?: boolean | undefined;
  requireEquals?: boolean | undefined;
  valueOptional?: boolean | undefined;
  /** The value when the flag is given without one. */
  defaultMissing?: string | undefined;
  /** A switch that accepts `=true` and `=false`. */
  boolValue?: boolean | undefined;
}

export interface UsageGroup {
  members: string[];
  required?: boolean | undefined;
  multiple?: boolean | undefined;
}
