import * as z from "zod/mini";
import { JouetError, messageOf } from "../../../base/errors.ts";
import { validate } from "../../../base/text/json.ts";
import { parseYaml } from "../../../base/text/yaml.ts";
import { sourceOf, splitSpec } from "./npm-spec.ts";
import type { LockedPackage, LockfileParser, PackageSource } from "./package.ts";

const text = z.optional(z.string());
const Entry = z.object({
  name: text,
  version: text,
  resolution: z.optional(z.object({ tarball: text, repo: text, directory: text })),
});
type Entry = z.infer<typeof Entry>;

const Wanted = z.optional(z.record(z.string(), z.union([z.string(), z.object({ version: z.string() })])));
const Importer = z.object({ dependencies: Wanted, devDependencies: Wanted, optionalDependencies: Wanted });
const Lock = z.extend(Importer, {
  lockfileVersion: z.union([z.string(), z.number()]),
  importers: z.optional(z.record(z.string(), Importer)),
  packages: z.optional(z.record(z.string(), Entry)),
});

/** `name@1.0.0` since version 9, `/name@1.0.0(peer@2.0.0)` in 6, and `/name/1.0.0_peer@2.0.0` before. */
const splitKey = (key: string): [name: string, rest: string] => {
  const [, name, version] = key.match(/^\/((?:@[^/]+\/)?[^/@]+)\/(\d[^_/]*)/) ?? [];
  return name && version ? [name, version] : splitSpec(key.replace(/^\//, "").split("(")[0] ?? "");
};

const sourceOfEntry = (key: string, rest: string, { resolution, name }: Entry): PackageSource => {
  if (resolution?.repo) return { kind: "git", location: resolution.repo };
  if (resolution?.directory) return { kind: "path", location: resolution.directory };
  // Before version 9, an entry has a name only if its key is an address, and so not the default registry's.
  return sourceOf(resolution?.tarball ?? (name ? key : rest));
};

const fromEntry = ([key, entry]: [string, Entry]): LockedPackage => {
  const [name, rest] = splitKey(key);
  const version = entry.version ?? (/^\d/.test(rest) ? rest : "");
  return { name: entry.name ?? name, version, source: sourceOfEntry(key, rest, entry) };
};

const linksOf = ({ dependencies, devDependencies, optionalDependencies }: z.infer<typeof Importer>): LockedPackage[] =>
  Object.entries({ ...dependencies, ...devDependencies, ...optionalDependencies }).flatMap(([name, wanted]) => {
    const location = typeof wanted === "string" ? wanted : wanted.version;
    return location.startsWith("link:") ? { name, version: "", source: { kind: "workspace" as const, location } } : [];
  });

const parseDocument = (document: string, path: string): unknown => {
  try {
    return parseYaml(document);
  } catch (error) {
    throw new JouetError("usage", `${path} is not YAML: ${messageOf(error).split(/:?\n/, 1)[0]}`);
  }
};

export const parsePnpmLock: LockfileParser = ({ text: whole, path }) => {
  // A document before the last one locks pnpm itself.
  const lock = validate(Lock, parseDocument(whole.split(/^---$/m).at(-1) ?? "", path), path);
  const importers = [lock, ...Object.values(lock.importers ?? {})];
  return [...Object.entries(lock.packages ?? {}).map(fromEntry), ...importers.flatMap(linksOf)];
};
