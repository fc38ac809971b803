import * as z from "zod/mini";
import { parseJson, validate } from "../../../base/text/json.ts";
import { installedAs, isVersion, sourceOf, splitSpec } from "./npm-spec.ts";
import type { LockedPackage, LockfileParser, PackageSource } from "./package.ts";

const Entry = z.object({
  name: z.optional(z.string()),
  version: z.optional(z.string()),
  resolved: z.optional(z.union([z.string(), z.literal(false)])),
  link: z.optional(z.boolean()),
  inBundle: z.optional(z.boolean()),
  bundled: z.optional(z.boolean()),
  dependencies: z.optional(z.record(z.string(), z.unknown())),
});
type Entry = z.infer<typeof Entry>;

const Entries = z.optional(z.record(z.string(), Entry));
const Lock = z.object({ lockfileVersion: z.number(), packages: Entries, dependencies: Entries });

const MODULES = "node_modules/";

/** A bundled package has no address: it came in its parent's tarball, and is as private as that. */
const sourceOfEntry = (
  { link, resolved, version = "", inBundle, bundled }: Entry,
  parent?: PackageSource,
): PackageSource => {
  if (link) return { kind: "workspace", location: resolved || "" };
  return !resolved && (inBundle || bundled) && parent ? parent : sourceOf(resolved || version);
};

const fromPaths = (entries: Record<string, Entry>): LockedPackage[] => {
  const sources = new Map<string, PackageSource>();
  return Object.entries(entries).flatMap(([path, entry]) => {
    const at = path.lastIndexOf(MODULES);
    if (at < 0) return [];
    const alias = path.slice(at + MODULES.length);
    const source = sourceOfEntry(entry, sources.get(path.slice(0, Math.max(0, at - 1))));
    sources.set(path, source);
    return installedAs(alias, { name: entry.name ?? alias, version: entry.version ?? "", source });
  });
};

/** The form that npm 6 wrote. */
const fromTree = (entries: Record<string, Entry> | undefined, place: string, parent?: PackageSource): LockedPackage[] =>
  Object.entries(entries ?? {}).flatMap(([alias, entry]) => {
    const given = entry.version ?? "";
    const [name, version] = given.startsWith("npm:") ? splitSpec(given.slice("npm:".length)) : [alias, given];
    const source = sourceOfEntry({ ...entry, version }, parent);
    return [
      installedAs(alias, { name, version: isVersion(version) ? version : "", source }),
      ...fromTree(validate(Entries, entry.dependencies, place), place, source),
    ];
  });

export const parsePackageLock: LockfileParser = ({ text, path }) => {
  const { packages, dependencies } = validate(Lock, parseJson(text, path), path);
  return packages ? fromPaths(packages) : fromTree(dependencies, path);
};
