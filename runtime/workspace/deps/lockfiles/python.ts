import * as z from "zod/mini";
import { validate } from "../../../base/text/json.ts";
import { parseToml } from "../../../base/text/toml.ts";
import type { LockfileParser, PackageSource } from "./package.ts";

type Table = Record<string, string>;

const Entry = z.object({
  name: z.string(),
  version: z._default(z.string(), ""),
  source: z.optional(z.record(z.string(), z.string())),
});
const Lock = z.object({ package: z._default(z.array(Entry), []) });

const parserOf =
  (sourceOf: (source: Table | undefined) => PackageSource): LockfileParser =>
  ({ text, path }) =>
    validate(Lock, parseToml(text, path), path).package.map((each) => ({ ...each, source: sourceOf(each.source) }));

export const parseUvLock: LockfileParser = parserOf(
  ({ registry, git, url, editable, virtual, path, directory } = {}) => {
    if (registry) return { kind: "registry", url: registry };
    if (git) return { kind: "git", location: git };
    if (url) return { kind: "url", location: url };
    const member = editable ?? virtual;
    return member ? { kind: "workspace", location: member } : { kind: "path", location: path ?? directory ?? "" };
  },
);

export const parsePoetryLock: LockfileParser = parserOf((source) => {
  if (!source) return { kind: "registry", url: "https://pypi.org/simple" };
  const { type, url = "" } = source;
  if (type === "legacy") return { kind: "registry", url };
  return { kind: type === "git" || type === "url" ? type : "path", location: url };
});
