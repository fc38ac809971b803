import { posix } from "node:path";
import type { Node } from "web-tree-sitter";
import type { Import } from "../facts.ts";
import { type ImportRule, type Language, lineOf, type Project, type Syntax, unquoted } from "../language.ts";
import { closestTo } from "../tree-paths.ts";

const imports = (node: Node): Import[] => [
  { kind: "module", source: unquoted(node.childForFieldName("path") ?? node), line: lineOf(node) },
];

const isPublic: Syntax["isPublic"] = ({ signature }, node, { parent }) => {
  if (parent?.kind !== "class" && parent?.kind !== "struct") return !signature.startsWith("static ");
  const section = node.parent?.namedChildren.findLast(
    ({ type, startIndex }) => startIndex < node.startIndex && type === "access_specifier",
  );
  return section ? section.text === "public" : parent.kind === "struct";
};

const importRule = (project: Project): ImportRule => ({
  global: true,
  implicitSelf: true,
  locate(source, from) {
    const beside = posix.join(posix.dirname(from), source);
    return { files: project.has(beside) ? [beside] : closestTo(from, project.endingWith(source)) };
  },
});

export const cpp: Language = { syntax: { self: ["this"], imports, isPublic }, importRule };
