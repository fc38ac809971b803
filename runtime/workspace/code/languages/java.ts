import type { Node } from "web-tree-sitter";
import type { Import } from "../syntax/facts.ts";
import { type ImportRule, type Language, lineOf, type ProjectLayout, type Syntax } from "../syntax/language.ts";

const imports = (node: Node): Import[] => {
  const [line, names] = [lineOf(node), node.firstNamedChild?.text.split(".") ?? []];
  if (node.lastNamedChild?.type === "asterisk") return [{ kind: "all", source: names.join("."), line }];
  const name = names.pop() ?? "";
  return [{ kind: "name", source: names.join("."), name, local: name, line }];
};

const isPublic: Syntax["isPublic"] = ({ kind, signature }, _node, { parent }) =>
  kind === "variant" || parent?.kind === "interface" || /\bpublic /.test(signature);

const importRule = (project: ProjectLayout): ImportRule => ({
  implicitSelf: true,
  locate(source) {
    const names = source.split(".");
    const firstType = names.findIndex((name) => /^[A-Z]/.test(name));
    const rest = firstType < 0 ? [] : names.splice(firstType);
    return { files: project.inPackage(names.join(".")), rest };
  },
  neighbours: (file) => project.inPackage(project.packageOf(file) ?? ""),
});

export const java: Language = { syntax: { self: ["this"], super: "super", imports, isPublic }, importRule };
