import type { Table } from "../base/collections.ts";
import { isTable } from "../base/collections.ts";
import { LuauArgumentError } from "../luau/argument-error.ts";
import type { Param, Params } from "../usage/params.ts";
import { absentValue, flagName } from "./command-line.ts";
import type { Args, CommandPrimitive, FunctionPrimitive } from "./declaration.ts";

/** What `math.huge` stands for: the most that git takes for a count. */
const NO_LIMIT = 2 ** 31 - 1;

/** Luau strings are bytes. One that is not UTF-8, as when it was cut inside a character, becomes text here. */
export const asJson = (value: unknown): unknown => {
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  if (isTable(value)) {
    for (const key of Object.keys(value)) {
      if (typeof value[key] === "object") value[key] = asJson(value[key]);
    }
  }
  return value;
};

/** Luau cannot tell an empty list from an empty table. */
export const asList = (value: unknown): unknown[] => {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value;
  return isTable(value) && Object.keys(value).length === 0 ? [] : [value];
};

const describe = (value: unknown): string => {
  if (value === undefined || value === null) return "nil";
  return isTable(value) ? "a table" : `the ${typeof value} ${JSON.stringify(value).slice(0, 40)}`;
};

export const wrongType = (name: string, expected: string, value: unknown): LuauArgumentError =>
  new LuauArgumentError(`\`${name}\` must be ${expected}, not ${describe(value)}`);

export const asWord = (name: string, given: unknown): string => {
  const value = asJson(given);
  if (typeof value === "string" || Number.isSafeInteger(value)) return String(value);
  throw wrongType(name, "a string or a whole number", value);
};

const asSwitch = (name: string, value: unknown): boolean => {
  if (typeof value === "boolean") return value;
  throw wrongType(name, "true or false", value);
};

const asParam = (name: string, param: Param, value: unknown): unknown => {
  if (value === undefined || (value === null && param.type !== "json")) {
    if (param.required) throw new LuauArgumentError(`\`${name}\` is missing`);
    return absentValue(name, param);
  }
  if (param.type === "json") return asJson(value);
  if (param.type === "switch") return asSwitch(name, value);
  if (param.type === "list") return asList(value).map((item) => asWord(name, item));
  if (param.choices && !param.choices.includes(asWord(name, value)))
    throw wrongType(name, param.choices.join(", ").replace(/, (?!.*, )/, " or "), value);
  if (param.type === "string") return asWord(name, value);
  if (value === Infinity) return NO_LIMIT;
  const isWhole = param.type === "integer";
  if (typeof value === "number" && value >= 0 && (isWhole ? Number.isInteger(value) : true)) return value;
  throw wrongType(name, `${isWhole ? "a whole number" : "a number"}, 0 or more`, value);
};

export const offered = (params: Params): [string, Param][] =>
  Object.entries(params).filter(([, param]) => !param.cliOnly);

const asOptions = (value: unknown, params: Params, isAllowed: (key: string) => boolean = () => false): Table => {
  if (value === undefined || value === null) return {};
  if (!isTable(value)) throw new LuauArgumentError(`expected a table, not ${describe(value)}`);
  const names = offered(params).map(([name]) => name);
  const unknown = Object.keys(value).find((key) => !names.includes(key) && !isAllowed(key));
  if (unknown === undefined) return value;
  throw new LuauArgumentError(`no argument \`${unknown}\`; it takes ${names.join(", ") || "none"}`);
};

/** A function primitive's arguments from the values that Luau passed. */
export const functionArgs = ({ args, flags }: FunctionPrimitive, values: unknown[]): Args => {
  const positionals = Object.entries(args);
  const options = asOptions(values[positionals.length], flags);
  return Object.fromEntries([
    ...positionals.map(([name, param], at) => [name, asParam(name, param, values[at])]),
    ...Object.entries(flags).map(([name, param]) => [name, asParam(name, param, options[name])]),
  ]);
};

const isIndex = (key: string): boolean => /^\d+$/.test(key);

const positionalWords = (params: Params, table: Table): string[] => {
  const listed = Object.keys(table).flatMap((key) => (isIndex(key) && table[key] !== null ? [table[key]] : []));
  const words = offered(params).flatMap(([name, { type }]) => {
    const isMany = type === "list";
    const named = table[name] ?? undefined;
    if (named === undefined) return listed.splice(0, isMany ? listed.length : 1).map((value) => asWord(name, value));
    return (isMany ? asList(named) : [named]).map((value) => asWord(name, value));
  });
  if (listed.length > 0) throw new LuauArgumentError(`one argument too many: ${describe(listed[0])}`);
  const flagLike = words.find((word) => word.startsWith("-"));
  if (flagLike) throw new LuauArgumentError(`\`${flagLike}\` cannot be an argument; give flags by name`);
  return words;
};

const flagWords = (name: string, { type, takesTable }: Param, value: unknown): string[] => {
  if (value === undefined || value === null) return [];
  if (takesTable && isTable(value)) return [`--${flagName(name)}=${JSON.stringify(asJson(value))}`];
  if (type === "switch") return asSwitch(name, value) ? [`--${flagName(name)}`] : [];
  return (type === "list" ? asList(value) : [value]).map((item) => `--${flagName(name)}=${asWord(name, item)}`);
};

/** The words after a command's name, from the table that Luau passed. Their order is fixed, as fixtures match on it. */
export const commandWords = ({ args, flags }: CommandPrimitive, value: unknown): string[] => {
  const table = asOptions(value, { ...args, ...flags }, isIndex);
  const flagged = offered(flags).flatMap(([name, param]) => flagWords(name, param, table[name]));
  return [...positionalWords(args, table), ...flagged];
};
