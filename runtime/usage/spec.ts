/** What a routine or a command takes on its command line. Plain data, so that it survives JSON. */
export interface UsageSpec {
  args: UsageArg[];
  flags: UsageFlag[];
  /** What becomes of a word that looks like a flag and names none. */
  unknownFlags: "error" | "value";
}

/** A positional argument, or the value that a flag takes. */
export interface UsageArg {
  name: string;
  help?: string | undefined;
  required?: boolean | undefined;
  variadic?: boolean | undefined;
  choices?: readonly string[] | undefined;
}

export interface UsageFlag {
  /** The first long name, else the first short one, without dashes. */
  name: string;
  long: string[];
  short: string[];
  help?: string | undefined;
  required?: boolean | undefined;
  repeatable?: boolean | undefined;
  /** Absent on a switch. */
  value?: UsageArg | undefined;
  default?: string[] | undefined;
  /** Flags that cannot be given with this one, spelled with their dashes. */
  conflicts?: string[] | undefined;
}
