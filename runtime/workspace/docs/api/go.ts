import { posix } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import { once } from "../../../base/once.ts";
import { type Definition, isType } from "../../code/syntax/facts.ts";
import { memoize, type SourceFile, type SourceReader } from "../source/reader.ts";
import { foldersUnder } from "../source/sources.ts";
import {
  type ApiItem,
  type Binding,
  bind,
  inherit,
  moduleItem,
  type NamedItem,
  publicIf,
  scopeOf,
} from "../source/tree.ts";
import { Definitions } from "./definitions.ts";

const { dirname, join } = posix;

/** A generator that stands beside a package is no part of it. */
const IGNORED = /^\/\/(go:build| \+build) ignore\b/m;
const RECEIVER = /^func ?\((?:\w+ )?\*?(\w+)/gm;

/** A module's packages, by their folders. */
class Packages {
  readonly #reader: SourceReader;
  readonly #definitions = new Definitions({
    surroundings: async ({ path }) => [this.at(dirname(path))],
    detached: (file, definition) => this.#methodsOf(file, definition),
  });

  constructor(reader: SourceReader) {
    this.#reader = reader;
  }

  readonly filesIn = memoize((folder: string): string[] =>
    this.#reader.sources
      .files(folder)
      .filter((name) => /^[^._].*\.go$/.test(name) && (this.#reader.showsPrivate || !name.endsWith("_test.go")))
      .map((name) => join(folder, name)),
  );

  readonly at = memoize((folder: string): ApiItem => {
    const scopeFor = memoize(async (only: string | undefined) => {
      const paths = this.filesIn(folder).filter((path) => only === undefined || this.#reader.text(path).includes(only));
      return scopeOf(await this.#bindingsIn(paths, ({ owner }) => !owner));
    });
    const doc = this.#reader
      .text(join(folder, "doc.go"))
      .match(/^(?:\/\/ ?|\/\*\s*)?(Package .*(?:\n(?:\/\/ )?\w.*)*)/m)?.[1];
    return moduleItem(folder, scopeFor, doc?.replace(/\npackage [\s\S]*/, "").replace(/^\/\/ /gm, ""));
  });

  async #bindingsIn(paths: string[], wanted: (definition: Definition) => boolean): Promise<Binding[]> {
    const bindings: Binding[][] = [];
    for (const path of paths.filter((each) => !IGNORED.test(this.#reader.text(each)))) {
      const file = await this.#reader.file(path);
      const own = this.#definitions.bindings(file, file.within(undefined).filter(wanted));
      bindings.push(path.endsWith("_test.go") ? own.map((each) => ({ ...each, visibility: "private" })) : own);
    }
    return bindings.flat().filter(({ name }) => name !== "_");
  }

  readonly #receiversIn = memoize(
    (path: string) => new Set([...this.#reader.text(path).matchAll(RECEIVER)].map(([, type]) => type)),
  );

  async #methodsOf(file: SourceFile, { kind, name }: Definition): Promise<Binding[]> {
    const paths = isType(kind) ? this.filesIn(dirname(file.path)) : [];
    return this.#bindingsIn(
      paths.filter((path) => this.#receiversIn(path).has(name)),
      ({ owner }) => owner?.[0] === name,
    );
  }
}

export const goRoot = async (module: string, inner: string, reader: SourceReader): Promise<NamedItem> => {
  const { sources } = reader;
  const packages = new Packages(reader);
  const top = inner || ".";
  const isOfModule = (name: string, path: string): boolean =>
    !/^([._]|(testdata|vendor)$)/.test(name) && !sources.isFile(join(path, "go.mod"));
  const below = once(() =>
    [...foldersUnder(sources, top, isOfModule)]
      .slice(1)
      .filter((folder) => packages.filesIn(folder).length > 0)
      .map((folder) => {
        const name = folder.slice(top.length);
        return bind(name, publicIf(!`${name}/`.includes("/internal/")), packages.at(join(folder)));
      }),
  );
  const path = inner ? `${module}/${inner}` : module;
  if (inner && packages.filesIn(top).length === 0 && below().length === 0)
    throw new JouetError("not_found", `${module} has no package \`${path}\``);
  const parts = [
    packages.at(top),
    moduleItem(
      top,
      once(async () => scopeOf(below())),
    ),
  ];
  return { path, item: moduleItem(top, async () => scopeOf([], [inherit(async () => parts)]), parts[0]?.doc) };
};
