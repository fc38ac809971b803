import type { Node } from "web-tree-sitter";
import { type CapturedDefinition, type Captures, spanOf } from "./captures.ts";
import { createDescriber, lastRow } from "./describe.ts";
import { type Definition, isType, type NamePath, SUPER, UNKNOWN } from "./facts.ts";
import type { Syntax } from "./language.ts";
import { Nesting, type Span } from "./nesting.ts";
import { type Scope, Scopes, spellBinding } from "./scopes.ts";
import { namePathOf } from "./spelling.ts";

const HOLDS_VALUE = new Set(["variable", "constant", "field"]);

interface Placed extends Span {
  index: number;
  definition: Definition;
  declared: CapturedDefinition;
  parent: Placed | undefined;
}

const closest = (from: Placed | undefined, fits: (definition: Definition) => unknown): Placed | undefined => {
  let placed = from;
  while (placed && !fits(placed.definition)) placed = placed.parent;
  return placed;
};

const holdsMembers = ({ kind }: Definition): boolean => isType(kind) || kind === "impl";

/** A file's definitions, each in its parent and its scope. */
export class Outline {
  readonly scopes: Scopes;
  readonly #syntax: Syntax;
  readonly #placed: Placed[] = [];
  readonly #valueNames = new Set<string>();
  readonly #nesting: Nesting<Placed>;

  /** `listed` holds the names that the file exports by a statement of their own. */
  constructor(text: string, captures: Captures, syntax: Syntax, listed: Set<string>) {
    this.#syntax = syntax;
    this.scopes = new Scopes(captures.scopes, (word, position) => this.#selfAt(word, position));
    const describe = createDescriber(text, captures);
    const enclosing: Placed[] = [];
    let last: Placed | undefined;
    for (const declared of captures.declared) {
      while (last && (last.end < declared.node.endIndex || last.declared.node.id === declared.node.id))
        last = last.parent;
      const placed = this.#place(declared, last, describe);
      if (!placed || placed.parent !== last) continue;
      enclosing.push(placed);
      last = placed;
    }
    this.#nesting = new Nesting(enclosing);
    for (const local of captures.locals) this.scopes.bindLocal(local);
    for (const { definition, declared } of this.#placed) {
      const type = this.scopes.resolve(spellBinding(declared), declared.name.startIndex);
      if (type[0] !== UNKNOWN) definition.type = type;
    }
    this.#markPublic(captures.plain.section, listed);
  }

  #markPublic(labels: Node[], listed: Set<string>): void {
    const ahead = labels.toSorted((a, b) => b.startIndex - a.startIndex);
    const sections = new Map<Placed | undefined, string>();
    for (const { definition, declared, parent, start } of this.#placed) {
      for (let label = ahead.at(-1); label && label.startIndex < start; label = ahead.at(-1)) {
        sections.set(this.#nesting.at(label.startIndex), label.text);
        ahead.pop();
      }
      const around = { parent: parent?.definition, listed, section: sections.get(parent) };
      definition.exported = this.#syntax.isPublic(definition, declared.node, around);
    }
  }

  get definitions(): Definition[] {
    return this.#placed.map(({ definition }) => definition);
  }

  /** The place in `definitions` of the innermost one around a position. */
  indexAt(position: number): number | undefined {
    return this.#nesting.at(position)?.index;
  }

  /** The scope between a definition and its parent, if there is one. */
  #ownScope(declared: CapturedDefinition, parent: Placed | undefined): Scope | undefined {
    const scope = this.scopes.around(spanOf(declared.node));
    return scope && scope.start >= (parent?.start ?? 0) ? scope : undefined;
  }

  #place(
    declared: CapturedDefinition,
    around: Placed | undefined,
    describe: ReturnType<typeof createDescriber>,
  ): Placed | undefined {
    const { node } = declared;
    const isField = declared.kind === "field";
    const parent = isField ? closest(around, holdsMembers) : around;
    const scope = isField ? undefined : this.#ownScope(declared, parent);
    const isInBlock = scope && !(parent?.definition.kind === "namespace" && scope.end === parent.end);
    if (isInBlock && HOLDS_VALUE.has(declared.kind)) return void this.scopes.bindLocal(declared);

    const spelled = namePathOf(declared.name);
    const name = spelled.at(-1) === UNKNOWN ? declared.name.text.replace(/^["':]|["']$/g, "") : (spelled.at(-1) ?? "");
    const written = declared.owner ? namePathOf(declared.owner) : spelled.slice(0, -1);
    const qualifiedName = [parent?.definition.qualifiedName ?? [], written, name].flat().join("::");
    if (HOLDS_VALUE.has(declared.kind)) {
      if ((isField && !parent) || this.#valueNames.has(qualifiedName)) return undefined;
      this.#valueNames.add(qualifiedName);
    }

    const owner = declared.kind === "impl" ? spelled : written;
    const isMember = owner.length > 0 || (!scope && parent && holdsMembers(parent.definition));
    const kind =
      (isMember && { function: "method" as const, variable: "field" as const }[declared.kind as string]) ||
      declared.kind;
    const { start, ...description } = describe(declared);
    const definition: Definition = {
      kind,
      name,
      qualifiedName,
      ...description,
      endLine: lastRow(node) + 1,
      exported: false,
      parent: parent?.index,
      owner: owner.length > 0 ? (owner as NamePath) : undefined,
      bodiless: declared.bodiless || undefined,
    };
    const placed = { start, end: node.endIndex, index: this.#placed.length, definition, declared, parent };
    if (!isMember && kind !== "method") scope?.names.set(name, placed.index);
    this.#placed.push(placed);
    return placed;
  }

  #selfAt(word: string, position: number): NamePath | undefined {
    const isSuper = word === this.#syntax.super;
    if (!isSuper && !this.#syntax.self.includes(word)) return undefined;
    const holder = closest(this.#nesting.at(position), (definition) => holdsMembers(definition) || definition.owner);
    if (!holder) return undefined;
    for (
      let scope = this.scopes.at(position);
      scope && scope.start > holder.start;
      scope = this.scopes.parentOf(scope)
    ) {
      if (scope.unbound) return [UNKNOWN];
    }
    const self: NamePath = holdsMembers(holder.definition) ? [holder.index] : (holder.definition.owner as NamePath);
    return isSuper ? [...self, SUPER] : self;
  }
}
