import type { Node } from "web-tree-sitter";
import type { Export, Import } from "../syntax/facts.ts";
import { fieldText, type Language, lineOf, type Syntax, unquoted } from "../syntax/language.ts";
import { nodeImportRule } from "./node-modules.ts";

type Origin = Pick<Import, "source" | "line" | "reexported">;

const CJS_EXPORT = /^(?:module\.)?exports(?:\.([\w$]+))?$/;

const named = (origin: Origin, name: string, local = name): Import => ({ ...origin, kind: "name", name, local });

/** What one part of an import statement, or of the pattern that takes a `require`, binds. */
const bindings = (node: Node, origin: Origin): Import[] => {
  switch (node.type) {
    case "identifier":
      return [named(origin, "default", node.text)];
    case "namespace_import":
    case "namespace_export":
    case "import_require_clause":
      return [{ ...origin, kind: "module", local: node.firstNamedChild?.text }];
    case "import_specifier":
    case "export_specifier":
      return [named(origin, fieldText(node, "name") ?? "", fieldText(node, "alias"))];
    case "shorthand_property_identifier_pattern":
      return [named(origin, node.text)];
    case "pair_pattern":
      return [named(origin, fieldText(node, "key") ?? "", fieldText(node, "value"))];
    default:
      return node.namedChildren.flatMap((child) => bindings(child, origin));
  }
};

const imports = (node: Node): Import[] => {
  const literal = node.childForFieldName("source") ?? node.descendantsOfType("string")[0];
  if (!literal) return [];
  const origin = { source: unquoted(literal), line: lineOf(node), reexported: node.type === "export_statement" };
  if (node.type === "call_expression") {
    const isExported =
      node.parent?.type === "assignment_expression" && fieldText(node.parent, "left") === "module.exports";
    return [isExported ? { ...origin, kind: "all", reexported: true } : { ...origin, kind: "module" }];
  }
  const pattern = node.childForFieldName("name");
  if (pattern?.type === "identifier") return [{ ...origin, kind: "module", local: pattern.text }];
  const bound = bindings(pattern ?? node, origin);
  return bound.length > 0 ? bound : [{ ...origin, kind: node.child(1)?.type === "*" ? "all" : "module" }];
};

const objectExports = (object: Node): Export[] =>
  object.namedChildren.flatMap((entry) => {
    const name = fieldText(entry, "key") ?? fieldText(entry, "name") ?? entry.text;
    const local = fieldText(entry, "value") ?? name;
    return /^[\w$]+$/.test(local) ? [{ name, local }] : [];
  });

const commonJsExports = (assignment: Node): Export[] => {
  const [isExport, name] = CJS_EXPORT.exec(fieldText(assignment, "left") ?? "") ?? [];
  const value = assignment.childForFieldName("right");
  if (!isExport || !value) return [];
  if (value.type === "object" && !name) return objectExports(value);
  const className = value.type === "class" ? fieldText(value, "name") : undefined;
  return [
    { name: name ?? "default", local: value.type === "identifier" ? value.text : (className ?? name ?? "exports") },
  ];
};

const exports = (node: Node): Export[] => {
  if (node.type === "assignment_expression") return commonJsExports(node);
  const last = node.lastNamedChild;
  if (last?.type === "export_clause") {
    return last.namedChildren.flatMap((specifier) => {
      const local = fieldText(specifier, "name");
      return local ? [{ name: fieldText(specifier, "alias") ?? local, local }] : [];
    });
  }
  if (!last || !node.children.some(({ type }) => type === "default" || type === "=")) return [];
  const declared =
    last.type === "identifier" ? last.text : node.childForFieldName("declaration")?.childForFieldName("name")?.text;
  return [{ name: "default", local: declared ?? "default" }];
};

const DECLARATION_WRAPPERS = new Set(["lexical_declaration", "variable_declaration", "ambient_declaration"]);

const hasExportKeyword = ({ parent }: Node): boolean =>
  parent !== null &&
  (parent.type === "export_statement" || (DECLARATION_WRAPPERS.has(parent.type) && hasExportKeyword(parent)));

const isPublic: Syntax["isPublic"] = ({ kind, name, signature }, node, { parent, listed }) => {
  if (kind === "method" || kind === "field" || kind === "variant") {
    return !name.startsWith("#") && !/^(declare )?(private|protected) /.test(signature);
  }
  return (!parent && listed.has(name)) || hasExportKeyword(node);
};

export const typescript: Language = {
  syntax: { self: ["this"], super: "super", imports, exports, isPublic },
  importRule: nodeImportRule,
};
