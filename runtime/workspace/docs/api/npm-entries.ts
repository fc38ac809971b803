import { posix } from "node:path";
import { type Options, resolve } from "resolve.exports";
import type { Sources } from "../source/sources.ts";
import type { NpmPackage } from "./npm-package.ts";

const { dirname, join } = posix;

const TYPED = [".d.ts", ".d.mts", ".d.cts", ".ts", ".mts", ".cts", ".tsx"];
const UNTYPED = [".js", ".mjs", ".cjs", ".jsx"];
export const EXTENSION = /(\.d)?\.[cm]?[jt]sx?$/;
const CONDITIONS: Options[] = [{ conditions: ["types"] }, { conditions: ["types"], require: true }];

export const isTyped = (file: string): boolean => /\.[cm]?tsx?$/.test(file);

/** The file that a path means, declarations before code. `a.cjs` is described by `a.d.cts`. */
const fileAt = (sources: Sources, path: string): string | undefined => {
  const stem = join(path).replace(EXTENSION, "");
  const twin = path.match(/\.([cm]?)[jt]s$/)?.[1];
  const named = twin === undefined ? [] : [`${stem}.d.${twin}ts`];
  const exact = EXTENSION.test(path) ? [join(path)] : [];
  const candidates = [stem, join(path, "index")].flatMap((base) => [
    ...TYPED.map((extension) => base + extension),
    ...exact,
    ...UNTYPED.map((extension) => base + extension),
  ]);
  return [...named, ...candidates].find(sources.isFile);
};

const best = (sources: Sources, paths: (string | undefined)[]): string | undefined => {
  const files = paths.flatMap((path) => (path === undefined ? [] : (fileAt(sources, path) ?? [])));
  return files.find(isTyped) ?? files[0];
};

/** What `exports` or `imports` gives for an entry, to `import` and to `require`. */
const mapped = ({ manifest }: NpmPackage, entry: string): string[] =>
  CONDITIONS.flatMap((options) => {
    try {
      return resolve(manifest, entry, options) ?? [];
    } catch {
      // The library's way to say that the map has no such entry.
      return [];
    }
  });

/** The file behind `NAME/SUBPATH`, or behind the bare name for an empty subpath. */
export const entryOf = (npm: NpmPackage, subpath: string): string | undefined => {
  const { exports, types, typings, module, main } = npm.manifest;
  if (subpath) return best(npm.sources, exports ? mapped(npm, `./${subpath}`) : [subpath]);
  return best(npm.sources, exports ? [...mapped(npm, "."), types, typings] : [types, typings, module, main, "index"]);
};

/** The subpaths that `exports` names one by one. */
export const subpathsOf = ({ manifest: { exports } }: NpmPackage): string[] =>
  Object.keys(exports ?? {}).flatMap((key) => key.match(/^\.\/([^*]*[^*/])$/)?.[1] ?? []);

export const hasOwnTypes = (npm: NpmPackage): boolean =>
  ["", ...subpathsOf(npm)].some((subpath) => isTyped(entryOf(npm, subpath) ?? ""));

/** The package's own file that an import names. */
export const importedFile = (npm: NpmPackage, source: string, from: string): string | undefined => {
  if (source.startsWith(".")) return fileAt(npm.sources, join(dirname(from), source));
  if (source.startsWith("#")) return best(npm.sources, mapped(npm, source));
  const { name } = npm.locked;
  return `${source}/`.startsWith(`${name}/`) ? entryOf(npm, source.slice(name.length + 1)) : undefined;
};
