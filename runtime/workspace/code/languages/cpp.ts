import { posix } from "node:path";
import type { Node } from "web-tree-sitter";
import type { Import } from "../syntax/facts.ts";
import {
  type ImportRule,
  type Language,
  lineOf,
  type ProjectLayout,
  type Syntax,
  unquoted,
} from "../syntax/language.ts";
import { closestTo } from "../syntax/tree-paths.ts";

/** The source of a `using` begins with `::`. */
const imports = (node: Node): Import[] => {
  const [line, path] = [lineOf(node), node.childForFieldName("path")];
  if (path) return [{ kind: "module", source: unquoted(path), line }];
  const source = `::${node.lastNamedChild?.text}`;
  if (node.child(1)?.type === "namespace") return [{ kind: "all", source, line }];
  return [{ kind: "module", source, local: source.split("::").at(-1), line }];
};

const isPublic: Syntax["isPublic"] = ({ signature }, _node, { parent, section }) => {
  if (parent?.kind !== "class" && parent?.kind !== "struct") return !signature.startsWith("static ");
  return section ? section === "public" : parent.kind === "struct";
};

const importRule = (project: ProjectLayout): ImportRule => ({
  global: true,
  implicitSelf: true,
  locate(source, from) {
    if (source.startsWith("::")) return { files: [from], rest: source.split("::").filter(Boolean) };
    const beside = posix.join(posix.dirname(from), source);
    return { files: project.has(beside) ? [beside] : closestTo(from, project.endingWith(source)) };
  },
});

export const cpp: Language = { syntax: { self: ["this"], imports, isPublic }, importRule };
