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
} from "../syntax/language.ts";
import { ancestors } from "../syntax/tree-paths.ts";

const { basename, dirname, join } = posix;

interface Use {
  names: string[];
  alias?: string | undefined;
}

const namesOf = (text = ""): string[] => text.split("::").flatMap((name) => name.trim() || []);

const usesIn = (node: Node | null, prefix: string[]): Use[] => {
  if (!node || node.type.endsWith("comment")) return [];
  if (node.type === "use_list") return node.namedChildren.flatMap((child) => usesIn(child, prefix));
  const hasPath = node.type === "scoped_use_list" || node.type === "use_as_clause";
  const names = [...prefix, ...namesOf(hasPath ? fieldText(node, "path") : node.text)];
  if (node.type === "scoped_use_list") return usesIn(node.childForFieldName("list"), names);
  return [{ names: names.at(-1) === "self" ? names.slice(0, -1) : names, alias: fieldText(node, "alias") }];
};

const imports = (node: Node): Import[] => {
  const isInInlineModule = node.parent?.parent?.type === "mod_item";
  const origin = { line: lineOf(node), reexported: /^pub\s/.test(node.text) };
  return usesIn(node.childForFieldName("argument"), []).map(({ names, alias }) => {
    if (isInInlineModule && names[0] === "super") names[0] = "self";
    const [name = "", source] = [names.at(-1), names.slice(0, -1).join("::")];
    if (name === "*") return { ...origin, kind: "all", source };
    const local = alias ?? name;
    return source
      ? { ...origin, kind: "name", source, name, local }
      : { ...origin, kind: "module", source: name, local };
  });
};

const isPublic: Syntax["isPublic"] = ({ kind, signature, attributes }, _node, { parent }) => {
  if (kind === "macro") return attributes?.some((attribute) => attribute.includes("macro_export")) ?? false;
  const isOfTrait = parent?.kind === "trait" || (parent?.kind === "impl" && / for (?!<)/.test(parent.signature));
  return isOfTrait || kind === "variant" || kind === "impl" || signature.startsWith("pub ");
};

const importRule = (project: ProjectLayout): ImportRule => {
  const crates = new Map<string, string>();
  for (const [path, text] of project.manifests) {
    const name = basename(path) === "Cargo.toml" && /^\s*name\s*=\s*["']([^"']+)/m.exec(text)?.[1];
    if (name) crates.set(name.replaceAll("-", "_"), join(dirname(path), "src/lib.rs"));
  }
  const isRoot = (file: string): boolean => /(^|\/)(mod|lib|main|(tests|benches|examples|bin)\/[^/]+)\.rs$/.test(file);
  const rootsIn = (directory: string): string[] => ["lib.rs", "main.rs"].map((name) => join(directory, name));
  const directoryOf = (file: string): string => (isRoot(file) ? dirname(file) : file.slice(0, -".rs".length));

  const submodule = (file: string, name: string): string | undefined =>
    [`${name}.rs`, `${name}/mod.rs`].map((ending) => join(directoryOf(file), ending)).find(project.has);

  const step = (file: string, name: string): string | undefined => {
    if (name === "self") return file;
    if (name === "crate")
      return /(^|\/)main\.rs$/.test(file) ? file : (ancestors(file).flatMap(rootsIn).find(project.has) ?? file);
    if (name !== "super") return submodule(file, name);
    const above = dirname(directoryOf(file));
    return [`${above}.rs`, join(above, "mod.rs"), ...rootsIn(above)].find(project.has);
  };

  return {
    inlineModules: true,
    submodule,
    locate(source, from) {
      const [first = "", ...rest] = source.split("::");
      const file = step(from, first) ?? crates.get(first);
      if (!file)
        return rest.length > 0 || /^[A-Z]/.test(first) ? { files: [from], rest: [first, ...rest] } : { files: [] };
      let reached = file;
      for (let next = rest[0] && step(reached, rest[0]); next; next = rest[0] && step(reached, rest[0])) {
        reached = next;
        rest.shift();
      }
      return { files: [reached], rest };
    },
  };
};

export const rust: Language = { syntax: { self: ["self", "Self"], imports, isPublic }, importRule };
