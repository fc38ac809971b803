import { once } from "../../../base/once.ts";
import type { Import } from "../../code/syntax/facts.ts";
import { canonicalName } from "../../deps/packages/ecosystem.ts";
import { memoize, type SourceFile, type SourceReader } from "../source/reader.ts";
import {
  type ApiItem,
  type Binding,
  followNames,
  foreignItem,
  type GlobImport,
  moduleItem,
  type NamedItem,
  publicIf,
  type Resolve,
  type Scope,
  scopeOf,
  type Visibility,
} from "../source/tree.ts";
import { Definitions, importsIn } from "./definitions.ts";

const isPackage = (path: string): boolean => /(^|\/)__init__\.pyi?$/.test(path);

/** `a/b/__init__.py` and `a-stubs/b.pyi` are both `a.b`. */
const dottedName = (path: string): string =>
  path
    .replace(/^(\w+)-stubs\//, "$1/")
    .replace(/(\/__init__)?\.pyi?$/, "")
    .replaceAll("/", ".");

const parentOf = (module: string): string => module.slice(0, Math.max(0, module.lastIndexOf(".")));

const isPublicModule = (name: string): boolean => !name.startsWith("_");

const docstringOf = (text: string): string =>
  text
    .replace(/^#.*/gm, "")
    .trimStart()
    .match(/^r?("""|''')([\s\S]*?)\1/)?.[2]
    ?.trim() ?? "";

/** A distribution's modules, by their dotted names. The empty name is what holds the top ones. */
class Modules {
  readonly #reader: SourceReader;
  readonly #files = new Map<string, string>();
  readonly #definitions = new Definitions({ surroundings: async ({ path }) => [this.at(dottedName(path))] });
  readonly childrenOf = memoize((_module: string) => new Set<string>());

  constructor(paths: string[], reader: SourceReader) {
    this.#reader = reader;
    for (const path of paths) {
      const module = dottedName(path);
      if (!this.#files.get(module)?.endsWith(".pyi")) this.#files.set(module, path);
      for (let each = module; each; each = parentOf(each)) this.childrenOf(parentOf(each)).add(each);
    }
  }

  hasFile(module: string): boolean {
    return this.#files.has(module);
  }

  readonly at = memoize((module: string): ApiItem => {
    const path = this.#files.get(module);
    const scope = once(async () =>
      this.#scopeOf(module, path === undefined ? undefined : await this.#reader.file(path)),
    );
    return moduleItem(path ?? module.replaceAll(".", "/"), scope, path && docstringOf(this.#reader.text(path)));
  });

  #absolute({ path }: SourceFile, source: string): string {
    const dots = source.search(/[^.]|$/);
    if (dots === 0) return source;
    const here = dottedName(path).split(".");
    const base = here.slice(0, Math.max(0, here.length - dots + (isPackage(path) ? 1 : 0)));
    return [...base, source.slice(dots)].filter(Boolean).join(".");
  }

  #isOurs(module: string): boolean {
    return this.childrenOf(parentOf(module)).has(module);
  }

  #resolverOf(file: SourceFile, imported: Import): Resolve {
    const module = this.#absolute(file, imported.source);
    const target = once(() => (this.#isOurs(module) ? this.at(module) : foreignItem(file.path, imported.line, module)));
    return (trail) => followNames([target()], imported.kind === "name" ? [imported.name] : [], trail);
  }

  #scopeOf(module: string, file: SourceFile | undefined): Scope {
    const submodules = [...this.childrenOf(module)].sort().map((child): Binding => {
      const name = child.slice(child.lastIndexOf(".") + 1);
      return { name, visibility: publicIf(isPublicModule(name)), resolve: async () => [this.at(child)] };
    });
    if (!file) return scopeOf(submodules);
    const listed = new Set(file.exports.map(({ name }) => name));
    // Without `__all__`, what a package gathers from its own modules is meant for its users. Other imports are not.
    const visibilityOf = (name: string, { source, kind }: Import): Visibility => {
      const gathers = (isPackage(file.path) || kind === "all") && this.#isOurs(this.#absolute(file, source));
      const isPublic = listed.size > 0 ? listed.has(name) : gathers && kind !== "module" && !name.startsWith("_");
      return isPublic ? "public" : "local";
    };
    // A listed name may be imported on first use, inside `__getattr__`.
    const lazy = file.imports.filter((each) => each.kind === "name" && listed.has(each.local));
    const imports = [...new Set([...importsIn(file, undefined), ...lazy])];
    const imported = imports.flatMap((each): Binding[] =>
      each.kind === "all" || !each.local
        ? []
        : [{ name: each.local, visibility: visibilityOf(each.local, each), resolve: this.#resolverOf(file, each) }],
    );
    const stars = imports
      .filter(({ kind }) => kind === "all")
      .map(
        (each): GlobImport => ({
          resolve: this.#resolverOf(file, each),
          visibility: ({ name, visibility }) => (visibility === "public" ? visibilityOf(name, each) : undefined),
        }),
      );
    return scopeOf([...this.#definitions.bindings(file, file.within(undefined)), ...imported, ...submodules], stars);
  }
}

/** The module named like the distribution, or else its only public one. Namespace packages are passed through. */
const mainModule = (modules: Modules, distribution: string, from = ""): string => {
  if (modules.hasFile(from)) return from;
  const children = [...modules.childrenOf(from)];
  const namesakes = children.filter((each) => canonicalName("pypi", each) === canonicalName("pypi", distribution));
  const [only] = [namesakes, children.filter(isPublicModule), children].find(({ length }) => length === 1) ?? [];
  return only ? mainModule(modules, distribution, only) : from;
};

export const pythonRoot = async (
  name: string,
  files: string[],
  module: string,
  reader: SourceReader,
): Promise<NamedItem> => {
  const modules = new Modules(files, reader);
  const path = module || mainModule(modules, name);
  return { path, item: modules.at(path) };
};
