import { posix } from "node:path";
import type { Node } from "web-tree-sitter";
import type { Import } from "../facts.ts";
import { fieldText, type ImportRule, type Language, lineOf, type Project, type Syntax, unquoted } from "../language.ts";
import { closestTo } from "../tree-paths.ts";

const imports = (node: Node): Import[] => {
  const path = unquoted(node.childForFieldName("arguments")?.firstNamedChild ?? node);
  const source = fieldText(node, "method") === "require_relative" ? `./${path}` : path;
  return [{ kind: "module", source, line: lineOf(node) }];
};

const isPublic: Syntax["isPublic"] = (_definition, node) => {
  if (node.type !== "method" || !node.parent) return !node.text.startsWith("@");
  if (node.parent.type === "argument_list") return !/^(private|protected)\b/.test(node.parent.parent?.text ?? "");
  const section = node.parent.namedChildren.findLast(
    ({ type, startIndex }) => startIndex < node.startIndex && type === "identifier",
  );
  return !/^(private|protected)$/.test(section?.text ?? "");
};

const importRule = (project: Project): ImportRule => ({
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
