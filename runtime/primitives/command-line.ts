import { JouetError, messageOf } from "../base/errors.ts";
import { parseDuration } from "../base/text/duration.ts";
import { type ParsedArgv, valuesOf } from "../usage/argv.ts";
import type { Param, Params } from "../usage/params.ts";
import type { UsageArg, UsageFlag, UsageSpec } from "../usage/spec.ts";
import type { Args } from "./declaration.ts";

export interface Signature {
  args?: Params;
  flags?: Params;
}

export const flagName = (param: string): string => param.replaceAll("_", "-");

const usageArg = (name: string, { help, required, type, choices }: Param): UsageArg => ({
  name,
  help,
  required,
  choices,
  variadic: type === "list",
});

const PLACEHOLDERS: Partial<Record<Param["type"], string>> = { duration: "DURATION", integer: "N", json: "JSON" };

const usageFlag = (name: string, param: Param): UsageFlag => {
  const placeholder = param.placeholder ?? PLACEHOLDERS[param.type] ?? name.toUpperCase();
  return {
    name: flagName(name),
    long: [flagName(name)],
    short: [],
    help: param.help,
    required: param.required,
    repeatable: param.type === "list",
    value:
      param.type === "switch"
        ? undefined
        : { name: placeholder, required: true, choices: param.choices, allowHyphenValues: param.freeText },
    default: param.default === undefined ? undefined : [param.default],
    conflicts: param.conflicts?.map((other) => `--${flagName(other)}`),
  };
};

export const usageOf = ({ args = {}, flags = {} }: Signature): UsageSpec => ({
  args: Object.entries(args).map(([name, param]) => usageArg(name, param)),
  flags: Object.entries(flags).map(([name, param]) => usageFlag(name, param)),
  unknownFlags: "error",
});

/** A word such as `acme/widgets#7` stands for itself, but a table with a slip in it must not be sent as a string. */
const jsonOrWord = (name: string, text: string): unknown => {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new JouetError("usage", `<${name}> is not JSON: ${messageOf(error)}`);
  }
};

/** A param's value from the way it is written on a command line. */
export const fromText = (name: string, { type }: Param, text: string): unknown => {
  if (type === "duration") return parseDuration(text, flagName(name));
  if (type === "json") return jsonOrWord(name, text);
  if (type !== "integer" && type !== "number") return text;
  if ((type === "integer" ? /^\d{1,15}$/ : /^\d{1,15}(\.\d+)?$/).test(text)) return Number(text);
  const expected = type === "integer" ? "a whole number" : "a number";
  throw new JouetError("usage", `--${flagName(name)}: \`${text}\` is not ${expected}, 0 or more`);
};

export const absentValue = (name: string, param: Param): unknown => {
  if (param.default !== undefined) return fromText(name, param, param.default);
  if (param.type === "list") return [];
  return param.type === "switch" ? false : undefined;
};

/** What a handler gets for a parsed command line. */
export const argsOf = ({ args, flags }: Signature, parsed: ParsedArgv): Args => {
  const values = valuesOf(parsed);
  const entries = Object.entries({ ...args, ...flags }).map(([name, param]) => {
    const value = values[name];
    return [name, typeof value === "string" ? fromText(name, param, value) : (value ?? absentValue(name, param))];
  });
  return Object.fromEntries(entries);
};
