import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod/mini";
import { JouetError } from "../../../base/errors.ts";
import { validate } from "../../../base/text/json.ts";
import { installedAs, isVersion, sourceOf, splitSpec } from "./npm-spec.ts";
import type { LockfileParser } from "./package.ts";

const Lock = z.object({ packages: z.record(z.string(), z.tuple([z.string()], z.unknown())) });

/** A key is the chain of names that leads to the package. */
const lastName = (key: string): string => {
  const [scope, name] = key.split("/").slice(-2);
  return name === undefined ? key : scope?.startsWith("@") ? `${scope}/${name}` : name;
};

export const parseBunLock: LockfileParser = ({ text, path }) => {
  const errors: ParseError[] = [];
  const document: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0])
    throw new JouetError("usage", `${path}:${text.slice(0, errors[0].offset).split("\n").length}: not JSON`);
  return Object.entries(validate(Lock, document, path).packages).map(([key, [spec, url]]) => {
    const [name, rest] = splitSpec(spec);
    const version = isVersion(rest) ? rest : "";
    const source = version && typeof url === "string" && url ? { kind: "registry" as const, url } : sourceOf(rest);
    return installedAs(lastName(key), { name, version, source });
  });
};
