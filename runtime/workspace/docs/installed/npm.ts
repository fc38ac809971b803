import { join } from "node:path";
import { parseJson, validate } from "../../../base/text/json.ts";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import { directoriesUpward } from "../../deps/packages/project-files.ts";
import { hasOwnTypes } from "../api/npm-entries.ts";
import type { NpmPackage } from "../api/npm-package.ts";
import { Manifest } from "../api/npm-package.ts";
import { typescriptRoot } from "../api/typescript.ts";
import { foldersUnder, namesIn, sourcesIn } from "../source/sources.ts";
import { assertPlain, type InstalledPackage, notInstalled, type PackageFinder, type Project } from "./finder.ts";

const NAME = /^(@[\w.~-]+\/)?[\w.~!*'()-]+$/;

const folderOf = ({ alias, name }: LockedPackage): string => alias ?? name;

/** Where Node would look, nearest first; then pnpm's and Bun's stores; then what npm and Yarn could not hoist. */
function* placesOf(name: string, project: Project): Generator<string> {
  const nearest = directoriesUpward(project.workTree).map((directory) => join(directory, "node_modules"));
  yield* nearest.map((modules) => join(modules, name));
  for (const store of [".pnpm", ".bun"].map((folder) => join(project.directory, "node_modules", folder))) {
    const stored = namesIn(store).filter((folder) => folder.startsWith(`${name.replace("/", "+")}@`));
    yield* stored.map((folder) => join(store, folder, "node_modules", name));
  }
  for (const modules of nearest.map((directory) => sourcesIn(directory))) {
    for (const folder of foldersUnder(modules, "", leadsToModules)) {
      if (folder.endsWith("/node_modules")) yield join(modules.directory, folder, name);
    }
  }
}

const leadsToModules = (name: string, path: string): boolean =>
  !name.startsWith(".") && (name === "node_modules" || /(^|\/node_modules\/)(@[^/]+\/)?[^/]+$/.test(path));

/** The first copy that is one of these versions. The versions of those before it are added to `others`. */
const findCopy = (versions: LockedPackage[], project: Project, others: string[]): NpmPackage | undefined => {
  const [first] = versions;
  if (!first) return undefined;
  assertPlain(folderOf(first), NAME);
  for (const place of placesOf(folderOf(first), project)) {
    const sources = sourcesIn(place);
    const json = sources.text("package.json");
    if (json === undefined) continue;
    const path = join(place, "package.json");
    const manifest = validate(Manifest, parseJson(json, path), path);
    // A link may lead anywhere: only its name shows that this is the package.
    const named = versions.filter(({ name }) => name === manifest.name);
    const locked = named.find(({ version }) => version === "" || version === manifest.version?.replace(/^v/, ""));
    if (locked) return { locked, sources, manifest };
    if (named.length > 0) others.push(manifest.version ?? "another version");
  }
  return undefined;
};

const lockedAs = (name: string, locked: LockedPackage[]): LockedPackage[] =>
  locked.filter((each) => folderOf(each) === name);

const typesName = (name: string): string => `@types/${name.replace(/^@(.*)\//, "$1__")}`;

const installed = (own: NpmPackage, read: NpmPackage): InstalledPackage => ({
  locked: own.locked,
  sources: read.sources,
  note: read === own ? undefined : `the types are from ${read.locked.name} ${read.locked.version}`,
  root: (reader, inner) => typescriptRoot(folderOf(own.locked), read, inner, reader),
});

export const npm: PackageFinder = {
  meaning(given, locked) {
    const parts = given.split("/");
    const name = parts.splice(0, given.startsWith("@") ? 2 : 1).join("/");
    const versions = lockedAs(name, locked);
    return { versions: versions.length > 0 ? versions : lockedAs(typesName(name), locked), inner: parts.join("/") };
  },
  find(versions, project, locked) {
    const others: string[] = [];
    const own = findCopy(versions, project, others);
    if (!own) throw notInstalled(versions, others, "your package manager's `install`");
    if (hasOwnTypes(own)) return installed(own, own);
    return installed(own, findCopy(lockedAs(typesName(folderOf(own.locked)), locked), project, []) ?? own);
  },
};
