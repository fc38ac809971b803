import type { Node, QueryMatch } from "web-tree-sitter";
import { type DefinitionKind, REFERENCE_KINDS, type ReferenceKind } from "./facts.ts";
import type { Span } from "./nesting.ts";

/** A name that is bound, with what tells its type. */
export interface LocalBinding {
  name: Node;
  type?: Node | undefined;
  value?: Node | undefined;
}

export interface CapturedDefinition extends LocalBinding {
  kind: DefinitionKind;
  node: Node;
  /** Of several patterns that match one name, the first decides the kind. */
  pattern: number;
  owner?: Node | undefined;
  body?: Node | undefined;
  bodiless: boolean;
}

export interface CapturedReference {
  kind: ReferenceKind;
  node: Node;
  receiver?: Node | undefined;
  isToken: boolean;
}

/**
 * What the query files capture.
 *
 * | Capture | Marks |
 * |---|---|
 * | `@definition.KIND`, with `@name` | A definition. It may have an `@owner`, `@type`, `@value` and `@body`, and be `@bodiless` |
 * | `@local` | A name that hides others. It may have a `@type` and a `@value` |
 * | `@scope`, `@scope.unbound` | Where locals last. In the second, `this` is not the enclosing type |
 * | `@reference.KIND` | A use of a name. It may have a `@receiver`, or be a `@token` |
 * | `@ignore` | A name that is no use of anything |
 * | `@import`, `@export`, `@package` | Statements that the language's own code reads |
 * | `@comment`, `@attribute`, `@docstring` | What describes a definition |
 * | `@section` | A word such as `private` that holds for the members after it |
 */
export interface Captures {
  declared: CapturedDefinition[];
  locals: LocalBinding[];
  scopes: (Span & { unbound: boolean })[];
  mentions: CapturedReference[];
  plain: Record<"import" | "export" | "package" | "comment" | "attribute" | "docstring" | "section", Node[]>;
}

export const spanOf = (node: Node): Span => ({ start: node.startIndex, end: node.endIndex });

const mergeDeclared = (known: CapturedDefinition | undefined, found: CapturedDefinition): CapturedDefinition => {
  if (!known) return found;
  const [first, second] = known.pattern <= found.pattern ? [known, found] : [found, known];
  return { ...first, type: first.type ?? second.type };
};

/** Which of two captures to keep: `a.b` and its `b` end at the same place, and are one reference. */
const outranks = (found: CapturedReference, known: CapturedReference | undefined): boolean => {
  if (!known) return true;
  const longer = (known.receiver ?? known.node).startIndex - (found.receiver ?? found.node).startIndex;
  return longer === 0 ? REFERENCE_KINDS.indexOf(found.kind) < REFERENCE_KINDS.indexOf(known.kind) : longer > 0;
};

export const sortCaptures = (matches: QueryMatch[]): Captures => {
  const declared = new Map<number, CapturedDefinition>();
  const locals = new Map<number, LocalBinding>();
  const mentions = new Map<number, CapturedReference>();
  const ignored = new Set<number>();
  const scopes: Captures["scopes"] = [];
  const plain: Captures["plain"] = {
    import: [],
    export: [],
    package: [],
    comment: [],
    attribute: [],
    docstring: [],
    section: [],
  };

  for (const { captures, patternIndex: pattern } of matches) {
    const parts: Record<string, Node | undefined> = {};
    for (const { name, node } of captures) parts[name] = node;
    const { name, type, value, owner, body, receiver } = parts;
    for (const { name: capture, node } of captures) {
      if (capture.startsWith("reference.")) {
        const kind = capture.slice("reference.".length) as ReferenceKind;
        const [mention, end] = [{ kind, node, receiver, isToken: "token" in parts }, node.endIndex];
        if (outranks(mention, mentions.get(end))) mentions.set(end, mention);
      } else if (capture.startsWith("definition.") && name) {
        const kind = capture.slice("definition.".length) as DefinitionKind;
        const found = { kind, node, name, type, value, owner, body, pattern, bodiless: "bodiless" in parts };
        declared.set(name.startIndex, mergeDeclared(declared.get(name.startIndex), found));
        ignored.add(name.endIndex);
      } else if (capture === "local") {
        const known = locals.get(node.startIndex);
        locals.set(node.startIndex, { name: node, type: known?.type ?? type, value: known?.value ?? value });
        ignored.add(node.endIndex);
      } else if (capture === "ignore") ignored.add(node.endIndex);
      else if (capture.startsWith("scope")) scopes.push({ ...spanOf(node), unbound: capture === "scope.unbound" });
      else if (capture in plain) plain[capture as keyof typeof plain].push(node);
    }
  }
  return {
    declared: [...declared.values()].sort((a, b) => a.name.startIndex - b.name.startIndex),
    locals: [...locals.values()],
    mentions: [...mentions].flatMap(([end, mention]) => (ignored.has(end) ? [] : [mention])),
    scopes,
    plain,
  };
};
