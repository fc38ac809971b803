import { delimiter, join } from "node:path";
import { homeOf } from "../../../base/directories.ts";
import { JouetError } from "../../../base/errors.ts";
import { followLinks } from "../../../base/fs/paths.ts";
import type { Env } from "../../../base/host.ts";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import { savedSettings } from "../../deps/privacy/go.ts";
import { goRoot } from "../api/go.ts";
import { namesIn, type Sources, sourcesIn } from "../source/sources.ts";
import { assertPlain, notInstalled, type PackageFinder, type Project } from "./finder.ts";

const MODULE = /^[\w.~/-]+$/;

/** What code calls it: `chi` for `github.com/go-chi/chi/v5`, and `yaml` for `gopkg.in/yaml.v3`. */
const shortName = (module: string): string => module.replace(/[/.]v\d+$/, "").replace(/.*\//, "");

const cacheOf = (env: Env): string | undefined => {
  const home = homeOf(env);
  const saved = savedSettings(env);
  const setting = (name: string): string | undefined => env[name] || saved.find(([key]) => key === name)?.[1];
  const goPath = setting("GOPATH")?.split(delimiter)[0] || (home && join(home, "go"));
  return setting("GOMODCACHE") || (goPath && join(goPath, "pkg/mod"));
};

/** The module and the version whose files are used. */
const storedAs = ({ name, version, source }: LockedPackage): [string, string] => {
  if (source.kind !== "replaced") return [name, version];
  const [, module, at] = source.location.match(/^([^./].*)@(v.*)$/) ?? [];
  if (module && at) return [module, at];
  throw new JouetError("precondition", `${name} is replaced by the directory ${source.location}; read it there`);
};

const inCache = (locked: LockedPackage, env: Env): Sources | undefined => {
  const [module, version] = storedAs(locked);
  assertPlain(module, MODULE);
  assertPlain(version, /^v[\w.+-]+$/);
  const cache = cacheOf(env);
  const folder = `${module}@${version}`.replace(/[A-Z]/g, (capital) => `!${capital.toLowerCase()}`);
  return cache && namesIn(join(cache, folder)).length > 0 ? sourcesIn(join(cache, folder)) : undefined;
};

const inVendor = ({ name, version }: LockedPackage, { directory }: Project, others: string[]): Sources | undefined => {
  assertPlain(name, MODULE);
  const folder = join(directory, "vendor", name);
  // Go writes no links there, and nothing in a linked folder would show that it is the module.
  if (followLinks(folder) !== folder) return undefined;
  const listing = sourcesIn(join(directory, "vendor")).text("modules.txt") ?? "";
  const modules = [...listing.matchAll(/^# (\S+) (v\S+)/gm)].map(([, path = "", at = ""]) => ({ path, at }));
  const vendored = modules.find(({ path }) => path === name)?.at;
  if (vendored !== version) return void (vendored && others.push(vendored));
  const nested = modules.filter(({ path }) => path.startsWith(`${name}/`));
  return sourcesIn(folder, (file) => !nested.some(({ path }) => `${name}/${file}/`.startsWith(`${path}/`)));
};

export const go: PackageFinder = {
  meaning(given, locked) {
    const [longest] = locked
      .filter(({ name }) => `${given}/`.startsWith(`${name}/`))
      .sort((a, b) => b.name.length - a.name.length);
    if (longest) return { versions: [longest], inner: given.slice(longest.name.length + 1) };
    return { versions: locked.filter(({ name }) => shortName(name) === given), inner: "" };
  },
  find(versions, project) {
    const others: string[] = [];
    for (const locked of versions) {
      const sources = inVendor(locked, project, others) ?? inCache(locked, project.env);
      const note = locked.source.kind === "replaced" ? `replaced by ${locked.source.location}` : undefined;
      if (sources) return { locked, sources, note, root: (reader, inner) => goRoot(locked.name, inner, reader) };
    }
    throw notInstalled(versions, others, "`go mod download`");
  },
};
