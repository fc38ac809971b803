import * as z from "zod/mini";
import { validate } from "../../../base/text/json.ts";
import { parseToml } from "../../../base/text/toml.ts";
import type { LockfileParser, PackageSource } from "./package.ts";

const Lock = z.object({
  package: z._default(z.array(z.object({ name: z.string(), version: z.string(), source: z.optional(z.string()) })), []),
});

/** Cargo writes no source for a workspace member, nor for any other path. */
const sourceOf = (source: string | undefined): PackageSource => {
  if (source === undefined) return { kind: "workspace", location: "" };
  const location = source.slice(source.indexOf("+") + 1);
  return source.startsWith("git+") ? { kind: "git", location } : { kind: "registry", url: location };
};

export const parseCargoLock: LockfileParser = ({ text, path }) =>
  validate(Lock, parseToml(text, path), path).package.map((each) => ({ ...each, source: sourceOf(each.source) }));
