import { posix } from "node:path";
import type { Node } from "web-tree-sitter";
import type { Import } from "../syntax/facts.ts";
import {
  fieldText,
  type ImportRule,
  type Language,
  lineOf,
  type ProjectLayout,
  type Syntax,
  unquoted,
} from "../syntax/language.ts";
import { closestTo } from "../syntax/tree-paths.ts";

const imports = (node: Node): Import[] => {
  const path = unquoted(node.childForFieldName("arguments")?.firstNamedChild ?? node);
  const source = fieldText(node, "method") === "require_relative" ? `./${path}` : path;
  return [{ kind: "module", source, line: lineOf(node) }];
};

const isPublic: Syntax["isPublic"] = ({ name }, node, { section }) => {
  if (node.type !== "method") return !name.startsWith("@");
  const call = node.parent?.type === "argument_list" ? node.parent.parent : undefined;
  return !/^(private|protected)$/.test((call ? fieldText(call, "method") : section) ?? "");
};

const importRule = (project: ProjectLayout): ImportRule => ({
  global: true,
  implicitSelf: true,
  locate(source, from) {
    const file = source.replace(/(\.rb)?$/, ".rb");
    if (source.startsWith(".")) return { files: [posix.join(posix.dirname(from), file)].filter(project.has) };
    const onLoadPath = ["lib", "test", "spec"].flatMap((directory) => project.endingWith(`${directory}/${file}`));
    return { files: project.has(file) ? [file] : closestTo(from, onLoadPath) };
  },
});

export const ruby: Language = { syntax: { self: ["self"], imports, isPublic }, importRule };
