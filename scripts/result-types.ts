// Derives the Luau types of the primitives' results from their handlers' TypeScript types. `npm run docs` runs it.
// A type with a `@luau` tag keeps a name in Luau: its own, or the one after the tag. Any other is written out in place.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript5";

const ROOT = join(import.meta.dirname, "..");
export const RESULT_TYPES_PATH = join(ROOT, "runtime/primitives/result-types.json");

const { Any, Unknown, Undefined, Null, StringLike, NumberLike, BooleanLike, TypeParameter } = ts.TypeFlags;
const KEYWORDS = ["until", "end", "in", "local", "function", "repeat", "then", "not"];

const nameOf = (symbol: ts.Symbol | undefined): string | undefined => {
  const tag = symbol?.getJsDocTags().find(({ name }) => name === "luau");
  return tag && (ts.displayPartsToString(tag.text).trim() || symbol?.name);
};

const membersOf = (type: ts.Type): readonly ts.Type[] => (type.isUnion() ? type.types : [type]);

/** The fields' names. TypeScript's own order for a `Pick` changes with edits to unrelated files. */
const inSourceOrder = (fields: ts.Symbol[]): string[] => {
  const placeOf = ({ name, declarations: [at] = [] }: ts.Symbol): string =>
    at ? `${at.getSourceFile().fileName} ${at.pos}` : name;
  return fields
    .toSorted((a, b) => placeOf(a).localeCompare(placeOf(b), "en", { numeric: true }))
    .map(({ name }) => name);
};

/** Writes TypeScript types as Luau types. */
class LuauWriter {
  readonly #checker: ts.TypeChecker;

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** The type's name with its type arguments, if it has a name in Luau. */
  reference(type: ts.Type): string | undefined {
    const alias = nameOf(type.aliasSymbol);
    const name = alias ?? nameOf(type.symbol);
    const given = alias ? type.aliasTypeArguments : (type as ts.TypeReference).typeArguments;
    return name && (given?.length ? `${name}<${given.map((each) => this.write(each)).join(", ")}>` : name);
  }

  write(type: ts.Type): string {
    return this.reference(type) ?? this.union(membersOf(type));
  }

  /** Luau cannot read a field that only some members of a union have, so unnamed tables are merged into one. */
  union(members: readonly ts.Type[], isOptional = false): string {
    if (members.some(({ flags }) => flags & (Any | Unknown))) return "any";
    const present = members.filter(({ flags }) => !(flags & (Undefined | Null)));
    const tables = present.filter((member) => this.#leaf(member) === undefined);
    const texts = new Set(present.flatMap((member) => this.#leaf(member) ?? this.table(tables)));
    const text = [...texts]
      .filter((each) => !(each.startsWith('"') && texts.has("string")))
      .sort()
      .join(" | ");
    if (!isOptional && present.length === members.length) return text;
    return texts.size > 1 ? `(${text})?` : `${text}?`;
  }

  table(variants: readonly ts.Type[]): string {
    const [first, ...rest] = variants;
    if (first?.isIntersection() && rest.length === 0 && first.types.some((part) => this.reference(part)))
      return first.types.map((part) => this.write(part)).join(" & ");
    const names = new Set(variants.flatMap((variant) => inSourceOrder(variant.getProperties())));
    const fields = [...names].map((name) => {
      const types = variants.flatMap((variant) => variant.getProperty(name) ?? []).map(this.#checker.getTypeOfSymbol);
      const [only] = new Set(types).size === 1 && types.length === variants.length ? types : [];
      const type = only ? this.write(only) : this.union(types.flatMap(membersOf), types.length < variants.length);
      return `${KEYWORDS.includes(name) ? `["${name}"]` : name}: ${type}`;
    });
    const others = first?.getStringIndexType();
    return `{ ${[...fields, ...(others ? [`[string]: ${this.write(others)}`] : [])].join(", ")} }`;
  }

  /** Anything but a table with no name. */
  #leaf(type: ts.Type): string | undefined {
    if (type.isStringLiteral()) return JSON.stringify(type.value);
    if (type.flags & StringLike) return "string";
    if (type.flags & NumberLike) return "number";
    if (type.flags & BooleanLike) return "boolean";
    if (type.flags & TypeParameter) return type.symbol.name;
    const item = this.#checker.isArrayLikeType(type) && type.getNumberIndexType();
    return item ? `{ ${this.write(item)} }` : this.reference(type);
  }
}

/** The named types, and for each primitive the type of a function's result or of a command's `json`. */
export const deriveResultTypes = (): string => {
  const options = { strict: true, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.NodeNext };
  const program = ts.createProgram([join(ROOT, "runtime/primitives/index.ts")], options);
  const checker = program.getTypeChecker();
  const writer = new LuauWriter(checker);
  const types: Record<string, string> = {};
  const returns: Record<string, string> = {};

  const fieldOf = (type: ts.Type, name: string): ts.Type =>
    checker.getTypeOfSymbol(type.getProperty(name) as ts.Symbol);
  const resultOf = (callable: ts.Type): ts.Type =>
    checker.getAwaitedType((callable.getCallSignatures()[0] as ts.Signature).getReturnType()) as ts.Type;

  const addPrimitive = (isCommand: boolean, declaration: ts.ObjectLiteralExpression): void => {
    const declared = checker.getTypeAtLocation(declaration);
    const result = resultOf(
      declared.getProperty("toResult") ? fieldOf(declared, "toResult") : resultOf(fieldOf(declared, "load")),
    );
    const text = writer.write(isCommand ? fieldOf(result, "json") : result);
    const mayBePreviewed = declared.getProperty("preview") && text !== "any" && !result.getProperty("dry_run");
    const { initializer } = declaration.properties.find(
      ({ name }) => name?.getText() === "name",
    ) as ts.PropertyAssignment;
    for (const name of membersOf(checker.getTypeAtLocation(initializer)))
      returns[(name as ts.StringLiteralType).value] = mayBePreviewed ? `${text} | Previewed` : text;
  };

  const visit = (node: ts.Node): void => {
    if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) {
      if (!nameOf(checker.getSymbolAtLocation(node.name))) return;
      const type = checker.getTypeAtLocation(node);
      types[writer.write(type)] = writer.table(membersOf(type));
    } else if (ts.isCallExpression(node) && /^declare(Function|Command)$/.test(node.expression.getText()))
      addPrimitive(node.expression.getText() === "declareCommand", node.arguments[0] as ts.ObjectLiteralExpression);
    else ts.forEachChild(node, visit);
  };
  for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) visit(file);

  const sorted = (table: object): object => Object.fromEntries(Object.entries(table).sort());
  return `${JSON.stringify({ types: sorted(types), returns: sorted(returns) }, null, 2)}\n`;
};

if (process.argv[1] === import.meta.filename) writeFileSync(RESULT_TYPES_PATH, deriveResultTypes());
