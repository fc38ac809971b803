interface ParamTypes {
  string: string;
  integer: number;
  number: number;
  switch: boolean;
  /** One string or several. */
  list: string[];
  /** Written like `90s`; the handler gets seconds. */
  duration: number;
  /** Any table or value; JSON text on a command line. */
  json: unknown;
}

/** An argument or a flag of a command or a primitive. */
export interface Param {
  type: keyof ParamTypes;
  help: string;
  /** What help calls the value. */
  placeholder?: string;
  required?: true;
  choices?: readonly string[];
  /** As it would be written on a command line. */
  default?: string;
  /** Params that cannot be given with this one. */
  conflicts?: readonly string[];
  /** Its value is free text, which may begin with a dash. */
  freeText?: true;
  /** A routine may give a table, which becomes its JSON text. */
  takesTable?: true;
  /** Routines cannot pass it. */
  cliOnly?: true;
  /** Its Luau type, where `type` does not say enough. */
  luau?: string;
}

export type Params = Record<string, Param>;

type ValueOf<P extends Param> = P extends { choices: readonly (infer Choice)[]; type: "string" }
  ? Choice
  : ParamTypes[P["type"]];

type AlwaysSet = { required: true } | { default: string } | { type: "switch" | "list" };

/** What a handler gets for these params. */
export type ArgsOf<Ps extends Params> = {
  -readonly [Name in keyof Ps]: Ps[Name] extends AlwaysSet ? ValueOf<Ps[Name]> : ValueOf<Ps[Name]> | undefined;
};
