import type { Param, Params } from "../usage/params.ts";
import type { Primitive } from "./declaration.ts";
import { offered } from "./from-luau.ts";
import derived from "./result-types.json" with { type: "json" };

const TYPES: Record<Param["type"], string> = {
  string: "string",
  integer: "number",
  number: "number",
  switch: "boolean",
  list: "Words",
  duration: "string",
  json: "any",
};

export const COMMON_TYPES = `type Word = string | number
type Words = Word | { Word }
type Answer<Json> = { ok: boolean, exit_code: number, json: Json, error: string?, command: string }`;

export const paramType = ({ luau, choices, type }: Param): string =>
  luau ?? choices?.map((choice) => `"${choice}"`).join(" | ") ?? TYPES[type];

/** `npm run docs` derives these, and each primitive's result type, from the handlers' TypeScript types. */
export const RESULT_TYPES: string = Object.entries(derived.types)
  .map(([name, type]) => `type ${name} = ${type}`)
  .join("\n");

export const resultType = ({ kind, name }: Primitive): string => {
  const type = (derived.returns as Record<string, string>)[name] ?? "any";
  return kind === "command" ? `Answer<${type}>` : type;
};

const field = ([name, param]: [string, Param], isOptional = !param.required): string => {
  const type = paramType(param);
  // `until` is a Luau keyword.
  const key = name === "until" ? '["until"]' : name;
  if (!isOptional || type === "any") return `${key}: ${type}`;
  return `${key}: ${type.includes("|") ? `(${type})` : type}?`;
};

const fields = (params: Params): string[] => offered(params).map((entry) => field(entry));

/** A primitive's type in Luau. */
export const luauType = (primitive: Primitive): string => {
  const { kind, args, flags } = primitive;
  const returns = resultType(primitive);
  if (kind === "command") {
    const named = offered(args).map((entry) => field(entry, true));
    return `(options: { ${["[number]: Word", ...named, ...fields(flags)].join(", ")} }?) -> ${returns}`;
  }
  const options = fields(flags);
  return `(${[...fields(args), ...(options.length > 0 ? [`options: { ${options.join(", ")} }?`] : [])].join(", ")}) -> ${returns}`;
};
