import type { Param, Params, Primitive } from "./declaration.ts";
import { offered } from "./from-luau.ts";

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

const field = ([name, param]: [string, Param], isOptional = !param.required): string => {
  const type = param.luau ?? param.choices?.map((choice) => `"${choice}"`).join(" | ") ?? TYPES[param.type];
  // `until` is a Luau keyword.
  const key = name === "until" ? '["until"]' : name;
  if (!isOptional || type === "any") return `${key}: ${type}`;
  return `${key}: ${type.includes("|") ? `(${type})` : type}?`;
};

const fields = (params: Params): string[] => offered(params).map((entry) => field(entry));

/** A primitive's type in Luau. */
export const luauType = ({ kind, args, flags, returns }: Primitive): string => {
  if (kind === "command") {
    const named = offered(args).map((entry) => field(entry, true));
    return `(options: { ${["[number]: Word", ...named, ...fields(flags)].join(", ")} }?) -> Answer<${returns}>`;
  }
  const options = fields(flags);
  return `(${[...fields(args), ...(options.length > 0 ? [`options: { ${options.join(", ")} }?`] : [])].join(", ")}) -> ${returns}`;
};
