import { posix } from "node:path";
import { once } from "../../../base/once.ts";
import { type Definition, type Import, isType } from "../../code/syntax/facts.ts";
import { memoize, type SourceFile, type SourceReader } from "../source/reader.ts";
import { foldersUnder } from "../source/sources.ts";
import {
  type ApiItem,
  type Binding,
  followNames,
  foreignItem,
  type GlobImport,
  itemsOf,
  moduleItem,
  type NamedItem,
  publicIf,
  type ResolutionCache,
  type Resolve,
  type Scope,
  scopeOf,
} from "../source/tree.ts";
import { Definitions, importsIn } from "./definitions.ts";
import { exportedMacros, implWords, unwrapMacros } from "./rust-macros.ts";

const { basename, dirname, join, relative } = posix;

const TEST_ONLY = /^\s*#\[(test\]|cfg\((all\()?test\b)/;
const HIDDEN = /^\s*#\[doc\(hidden\)/;
/** `#[path]` can make a module its own descendant. */
const DEEPEST = 32;

interface Module {
  path: string;
  /** Set for a module that is written inside another's file. */
  inline: Definition | undefined;
  /** Where the files of its submodules are. */
  folder: string;
  parent: ApiItem | undefined;
  depth: number;
  isTest: boolean;
}

const isShown = (attributes: string[] = []): boolean =>
  !attributes.some((attribute) => HIDDEN.test(attribute) || TEST_ONLY.test(attribute));

/** The attributes above a line, which may be mixed with comments. */
const marksAbove = ({ lines }: SourceFile, line: number): string[] => {
  let first = line - 1;
  while (/^\s*(#\[|\/\/)/.test(lines[first - 1] ?? "")) first--;
  return lines.slice(first, line - 1);
};

const attributesOf = (file: SourceFile, { attributes = [], startLine }: Definition): string[] => [
  ...attributes,
  ...marksAbove(file, startLine),
];

const isPublic = (file: SourceFile, definition: Definition): boolean =>
  definition.exported && isShown(attributesOf(file, definition));

const innerDoc = (text: string): string => [...text.matchAll(/^\/\/! ?(.*)/gm)].map(([, line]) => line).join("\n");

class Crate {
  readonly root: ApiItem;
  readonly #reader: SourceReader;
  readonly #folder: string;
  readonly #modules = new Map<ApiItem, Module>();
  /** The module that each definition at the top of one stands in. */
  readonly #homes = new Map<Definition, ApiItem>();
  readonly #definitions = new Definitions({
    isPublic,
    surroundings: async (_file, definition) => [this.#homes.get(definition) ?? []].flat(),
    detached: (_file, definition, item) => this.#implemented(definition, item),
  });

  constructor(path: string, reader: SourceReader) {
    this.#reader = reader;
    this.#folder = dirname(path);
    this.root = this.#moduleItem({
      path,
      inline: undefined,
      folder: this.#folder,
      parent: undefined,
      depth: 0,
      isTest: false,
    });
  }

  #file(path: string): Promise<SourceFile> {
    return this.#reader.file(path, unwrapMacros);
  }

  readonly #allFiles = once((): string[] => {
    const { sources } = this.#reader;
    return [...foldersUnder(sources, this.#folder, (name) => name !== "target" && !name.startsWith("."))]
      .flatMap((folder) => sources.files(folder).map((name) => join(folder, name)))
      .filter((path) => path.endsWith(".rs"));
  });

  #moduleItem(module: Module, doc?: string): ApiItem {
    const scope = once(async (): Promise<Scope> => this.#scopeOf(item, module, await this.#file(module.path)));
    const own = module.inline ? "" : innerDoc(this.#reader.text(module.path));
    const item = { ...moduleItem(module.path, scope, doc || own), line: module.inline?.startLine ?? 1 };
    this.#modules.set(item, module);
    return item;
  }

  #submodule(parent: ApiItem, module: Module, file: SourceFile, definition: Definition): ApiItem[] {
    const { name, bodiless, doc } = definition;
    const attributes = attributesOf(file, definition);
    const isTest = module.isTest || attributes.some((each) => TEST_ONLY.test(each));
    const below = { parent, depth: module.depth + 1, isTest, folder: join(module.folder, name) };
    if (!bodiless) return [this.#moduleItem({ ...below, path: file.path, inline: definition }, doc)];
    const given = attributes.join("\n").match(/#\[path *= *"([^"]+)"/)?.[1];
    const moved = given && join(module.inline ? module.folder : dirname(file.path), given);
    const path = (moved ? [moved] : [`${below.folder}.rs`, join(below.folder, "mod.rs")]).find(
      this.#reader.sources.isFile,
    );
    if (!path || below.depth > DEEPEST) return [];
    return [
      this.#moduleItem({ ...below, path, inline: undefined, folder: moved ? dirname(moved) : below.folder }, doc),
    ];
  }

  /** What a path means in a module. Before the 2018 edition, one in a `use` began at the root. */
  async #reach(from: ApiItem, [first = "", ...rest]: string[], trail: ResolutionCache): Promise<ApiItem[]> {
    const { parent, inline } = this.#modules.get(from) ?? {};
    if (first === "crate") return followNames([this.root], rest, trail);
    if (first === "super")
      return parent ? this.#reach(parent, rest[0] === "super" ? rest : ["self", ...rest], trail) : [];
    // In an inline module the extraction writes `super` as `self`.
    if (first === "self") return followNames(inline && parent ? [from, parent] : [from], rest, trail);
    const near = await followNames([from], [first, ...rest], trail);
    return near.length > 0 ? near : followNames([this.root], [first, ...rest], trail);
  }

  #resolverOf(module: ApiItem, imported: Import): Resolve {
    const names = [...imported.source.split("::"), ...(imported.kind === "name" ? [imported.name] : [])];
    const foreign = /^(crate|self|super)$/.test(names[0] ?? "")
      ? []
      : [foreignItem(module.file, imported.line, names.join("::"))];
    return async (trail) => {
      const items = await this.#reach(module, names, trail);
      return items.length > 0 ? items : foreign;
    };
  }

  #rootMacros(): Binding[] {
    return this.#allFiles().flatMap((path) =>
      exportedMacros(this.#reader.text(path)).map((name): Binding => {
        const text = this.#reader.text(path);
        const declared = text.search(new RegExp(`^[ \\t]*macro_rules! *${name}\\b`, "m"));
        const above = text.slice(text.lastIndexOf("\n\n", declared) + 1, declared).split("\n");
        const resolve: Resolve = async (trail) => {
          const file = await this.#file(path);
          const macros = file.definitions.filter((each) => each.kind === "macro" && each.name === name);
          return itemsOf(this.#definitions.bindings(file, macros), trail);
        };
        return { name, visibility: publicIf(isShown(above)), resolve };
      }),
    );
  }

  #scopeOf(item: ApiItem, module: Module, file: SourceFile): Scope {
    const own = file.within(module.inline);
    for (const definition of own) this.#homes.set(definition, item);
    const declared = this.#definitions.bindings(file, own).map((binding): Binding => {
      const { definition } = binding;
      if (definition.kind === "macro") return { ...binding, visibility: definition.exported ? "local" : "private" };
      if (definition.kind !== "namespace") return binding;
      return { ...binding, resolve: once(async () => this.#submodule(item, module, file, definition)) };
    });
    const imported: Binding[] = [];
    const globs: GlobImport[] = [];
    for (const each of importsIn(file, module.inline)) {
      const resolve = this.#resolverOf(item, each);
      const visibility = each.reexported ? publicIf(isShown(marksAbove(file, each.line))) : "local";
      if (each.kind !== "all") imported.push({ name: each.local ?? "_", visibility, resolve });
      // A module is entered once, so one that is passed on must come before one that is only used.
      else
        globs[each.reexported ? "unshift" : "push"]({
          resolve,
          visibility: (taken) => (taken.visibility === "public" ? visibility : "local"),
        });
    }
    const macros = module.parent ? [] : this.#rootMacros();
    return scopeOf([...declared, ...imported.filter(({ name }) => name !== "_"), ...macros], globs);
  }

  readonly #implWords = memoize((path: string) => implWords(this.#reader.text(path)));

  /** The module that a file is by its place on disk. */
  #moduleAt(path: string): Promise<ApiItem[]> {
    if (path === this.root.file) return Promise.resolve([this.root]);
    const stem = basename(path) === "mod.rs" ? dirname(path) : path.slice(0, -".rs".length);
    return followNames([this.root], relative(join("/", this.#folder), join("/", stem)).split("/"), new Map());
  }

  /** What the crate's `impl` blocks add to a type, wherever they stand. */
  async #implemented(type: Definition, item: ApiItem): Promise<Binding[]> {
    if (!isType(type.kind) || type.kind === "trait") return [];
    const modules = new Set([this.#homes.get(type) ?? []].flat());
    for (const path of this.#allFiles().filter((each) => each !== item.file && this.#implWords(each).has(type.name)))
      for (const module of await this.#moduleAt(path)) modules.add(module);
    const members: Binding[] = [];
    for (const home of modules) {
      const module = this.#modules.get(home);
      if (!module || module.isTest) continue;
      const file = await this.#file(module.path);
      for (const block of file
        .within(module.inline)
        .filter(({ kind, name }) => kind === "impl" && name === type.name)) {
        const types = await this.#reach(home, (block.owner ?? []).map(String), new Map());
        const own = types.includes(item) ? this.#definitions.bindings(file, file.within(block)) : [];
        members.push(...(isPublic(file, block) ? own : own.map((each) => ({ ...each, visibility: publicIf(false) }))));
      }
    }
    return members;
  }
}

export const rustRoot = async (name: string, path: string, reader: SourceReader): Promise<NamedItem> => ({
  path: name,
  item: new Crate(join(path), reader).root,
});
