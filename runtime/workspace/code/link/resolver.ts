import { posix } from "node:path";
import { type Import, isType, type NamePath, SUPER } from "../syntax/facts.ts";
import { Memo } from "./memo.ts";
import { addMember, isEntity, type LinkedDefinition, type LinkedFile, type Module, type NameTarget } from "./unit.ts";

/** The first answer that is not empty. */
const firstOf = <Item, Answer>(items: Iterable<Item>, answer: (item: Item) => Answer[] | undefined): Answer[] => {
  for (const item of items) {
    const found = answer(item);
    if (found?.length) return found;
  }
  return [];
};

const or = <Answer>(found: Answer[] | undefined, otherwise: () => Answer[]): Answer[] =>
  found?.length ? found : otherwise();

/** Follows names from file to file. Every answer is a list, since overloads share a name; empty means unknown. */
export class Resolver {
  readonly #units: Map<string, LinkedFile>;
  readonly #modules = new Map<string, Module>();
  readonly #memo = new Memo<NameTarget>();

  constructor(units: Map<string, LinkedFile>) {
    this.#units = units;
  }

  /** Gives types the members and bases that are written elsewhere. Every unit needs this before any is evaluated. */
  attach(unit: LinkedFile): void {
    for (const entity of unit.entities) {
      const [owner] = this.ownerOf(entity);
      const members = entity.definition.kind === "impl" ? [...(entity.members?.values() ?? [])].flat() : [entity];
      if (owner && !unit.family.rule.global) for (const member of members) addMember(owner, member);
    }
    for (const reference of unit.extraction.references) {
      const from = unit.entities[reference.from ?? -1];
      if (!from || (reference.kind !== "extends" && reference.kind !== "implements")) continue;
      const [holder = from] = from.definition.kind === "impl" ? this.ownerOf(from) : [];
      holder.bases ??= [];
      holder.bases.push({ reference, from });
    }
  }

  /** Clears the memo, since results from before all files were attached may be incomplete. */
  forget(): void {
    this.#memo.clear();
  }

  /** What `path` means when it is written in `unit`, inside `from`. */
  evaluate([head, ...names]: NamePath, unit: LinkedFile, from: LinkedDefinition | undefined): NameTarget[] {
    if (typeof head === "string") return this.#follow(this.#lookUp(head, unit, from), names);
    const entity = unit.entities[head] as LinkedDefinition;
    return this.#follow(entity.definition.kind === "impl" ? or(this.ownerOf(entity), () => [entity]) : [entity], names);
  }

  member(holder: NameTarget, name: string): NameTarget[] {
    return this.#memo.answer(holder, `.${name}`, () =>
      isEntity(holder)
        ? this.#memberOfEntity(holder, name)
        : firstOf(holder.units, (unit) => this.#exported(unit, name)),
    );
  }

  ownerOf({ definition: { owner }, unit, parent }: LinkedDefinition): LinkedDefinition[] {
    return owner
      ? this.evaluate(owner, unit, parent)
          .filter(isEntity)
          .filter(({ definition }) => isType(definition.kind))
      : [];
  }

  /** The type or the namespace that something is a member of. */
  holderOf(entity: LinkedDefinition): LinkedDefinition | undefined {
    const { parent } = entity;
    return this.ownerOf(parent?.definition.kind === "impl" ? parent : entity)[0] ?? parent;
  }

  /** The module that an import's source names. */
  locate({ source }: Pick<Import, "source">, unit: LinkedFile): NameTarget[] {
    return this.#memo.answer(unit, `from ${source}`, () => {
      const { files, rest = [] } = unit.family.rule.locate(source, unit.path);
      return this.#follow(this.#moduleOf(files), rest);
    });
  }

  imported(statement: Import, unit: LinkedFile): NameTarget[] {
    return this.#follow(this.locate(statement, unit), statement.kind === "name" ? [statement.name] : []);
  }

  /** What a prototype or an overload's signature stands for. */
  implementationOf(entity: LinkedDefinition): LinkedDefinition | undefined {
    const { definition, unit, parent } = entity;
    if (!definition.bodiless) return undefined;
    const { byQualifiedName } = unit.family;
    const namesakes =
      byQualifiedName.get(definition.qualifiedName) ?? (parent ? parent.members : unit.top)?.get(definition.name);
    const hasBody = (other: LinkedDefinition): boolean => !other.definition.bodiless && !isType(other.definition.kind);
    const bodies = this.#memo.answer(parent ?? unit, `body of ${definition.name}`, () =>
      this.#narrow(namesakes?.filter(hasBody) ?? [], unit),
    );
    return bodies[0] as LinkedDefinition | undefined;
  }

  importsFile(unit: LinkedFile, other: LinkedFile): boolean {
    return this.#memo
      .answer(unit, "imports", () => unit.extraction.imports.flatMap((statement) => this.locate(statement, unit)))
      .some((meaning) => !isEntity(meaning) && meaning.units.includes(other));
  }

  #follow(start: NameTarget[], names: string[]): NameTarget[] {
    return names.reduce((holders, name) => firstOf(holders, (holder) => this.member(holder, name)), start);
  }

  #moduleOf(files: string[]): Module[] {
    if (files.length === 0) return [];
    const key = `${files.length} ${files[0]} ${files.at(-1)}`;
    const module = this.#modules.get(key) ?? { units: files.flatMap((file) => this.#units.get(file) ?? []) };
    this.#modules.set(key, module);
    return [module];
  }

  #lookUp(name: string, unit: LinkedFile, from: LinkedDefinition | undefined): NameTarget[] {
    const { implicitSelf } = unit.family.rule;
    for (let inner = from; inner; inner = inner.parent) {
      const { kind, owner } = inner.definition;
      if (name === "super" && kind === "namespace") return this.#moduleOf([unit.path]);
      if (!implicitSelf) continue;
      const holders = isType(kind) || kind === "namespace" ? [inner] : owner ? this.ownerOf(inner) : [];
      // A constructor has its class's name.
      const members = firstOf(holders, (holder) =>
        holder.definition.name === name ? [holder] : this.member(holder, name),
      );
      if (members.length > 0) return members;
    }
    return this.#memo.answer(unit, name, () => this.#lookUpInFile(name, unit));
  }

  #lookUpInFile(name: string, unit: LinkedFile): NameTarget[] {
    const { rule } = unit.family;
    const [own, statement] = [unit.top.get(name), unit.imports.get(name)];
    if (own) return own;
    if (statement) return this.imported(statement, unit);
    if (rule.explicitExports) return [];
    const neighbours = this.#memo.answer(unit, "its neighbours", () =>
      this.#moduleOf(rule.neighbours?.(unit.path) ?? []),
    );
    const found = firstOf([...neighbours, ...this.#wildcards(unit)], (holder) => this.member(holder, name));
    return or(found, () => (rule.inlineModules ? this.#inlineModule(name, unit) : this.#global(name, unit)));
  }

  #inlineModule(name: string, unit: LinkedFile): NameTarget[] {
    const { files, rest } = unit.family.rule.locate(name, unit.path);
    return rest?.length ? [] : this.#moduleOf(files);
  }

  #wildcards(unit: LinkedFile): NameTarget[] {
    return this.#memo.answer(unit, "import *", () =>
      unit.extraction.imports.flatMap((statement) => (statement.kind === "all" ? this.locate(statement, unit) : [])),
    );
  }

  #exported(unit: LinkedFile, name: string): NameTarget[] {
    const { rule } = unit.family;
    if (rule.explicitExports) return this.#explicitlyExported(unit, name);
    if (rule.global) return this.#global(name, unit);
    const [own, statement] = [unit.top.get(name), unit.imports.get(name)];
    if (own || !rule.submodule) return own ?? [];
    return or(statement && this.imported(statement, unit), () => {
      const submodule = rule.submodule?.(unit.path, name);
      return submodule
        ? this.#moduleOf([submodule])
        : firstOf(this.#wildcards(unit), (holder) => this.member(holder, name));
    });
  }

  #explicitlyExported(unit: LinkedFile, name: string): NameTarget[] {
    const listed = (wanted: string): NameTarget[] =>
      firstOf(unit.extraction.exports, (entry) =>
        entry.name === wanted ? this.#lookUp(entry.local, unit, undefined) : [],
      );
    const statement = unit.extraction.imports.find(
      (each) => each.reexported && each.kind !== "all" && each.local === name,
    );
    if (statement) return this.imported(statement, unit);
    const own = or(listed(name), () => unit.top.get(name)?.filter(({ definition }) => definition.exported) ?? []);
    // A CommonJS module is its own default export, and what it exports whole has its members.
    if (name === "default") return or(own, () => this.#moduleOf([unit.path]));
    return or(own, () =>
      firstOf([...this.#wildcards(unit), ...listed("default")], (holder) => this.member(holder, name)),
    );
  }

  #memberOfEntity(holder: LinkedDefinition, name: string): NameTarget[] {
    const { definition, unit, members, bases = [] } = holder;
    if (name === SUPER)
      return bases.flatMap(({ reference, from }) => this.evaluate(reference.path, from.unit, from.parent));
    const own = or(members?.get(name), () => this.#global(`${definition.qualifiedName}::${name}`, unit));
    if (own.length > 0) return own;
    const type = definition.type ? this.evaluate(definition.type, unit, holder.parent ?? holder) : [];
    return firstOf([...this.member(holder, SUPER), ...type], (other) => this.member(other, name));
  }

  #global(qualifiedName: string, unit: LinkedFile): LinkedDefinition[] {
    const namesakes = unit.family.byQualifiedName.get(qualifiedName) ?? [];
    return this.#narrow([...new Set(namesakes.map((entity) => this.implementationOf(entity) ?? entity))], unit);
  }

  /** Of definitions with one name, keeps those in the closest file. None, if two files are equally close. */
  #narrow(namesakes: LinkedDefinition[], unit: LinkedFile): LinkedDefinition[] {
    const isVisible = ({ definition }: LinkedDefinition): boolean =>
      definition.exported || definition.kind !== "function";
    const circles: ((entity: LinkedDefinition) => boolean)[] = [
      (entity) => entity.unit === unit,
      (entity) => this.importsFile(unit, entity.unit),
      (entity) => isVisible(entity) && posix.dirname(entity.unit.path) === posix.dirname(unit.path),
      isVisible,
    ];
    const closest = firstOf(circles, (isInside) => namesakes.filter(isInside));
    return closest.every((entity) => entity.unit === closest[0]?.unit) ? closest : [];
  }
}
