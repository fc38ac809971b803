import { resolve } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import { fromRoot } from "../../../base/fs/paths.ts";
import type { WorkTree } from "../../../base/host.ts";
import { nearest } from "../../../base/text/nearest.ts";
import { type Graph, lastName } from "../graph/graph.ts";

/** A path may be from the working directory, as a person types it, or from the root, as answers give it. */
export const readingsOf = ({ root, cwd }: WorkTree, path: string): string[] => [
  ...new Set([cwd, root].map((base) => fromRoot(root, resolve(base, path)))),
];

export const wordsOf = (text: string): string[] =>
  text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\d+/gu)?.map((word) => word.toLowerCase()) ?? [];

export const requireText = (text: string, what: string): string => {
  if (text.trim() === "") throw new JouetError("usage", `${what} is empty`);
  return text.trim();
};

/** Tests for a whole qualified name and for the end of one. `.` does for `::`. */
export const nameTest = (name: string): ((qualifiedName: string) => boolean) => {
  const wanted = name.replaceAll(".", "::");
  const ending = `::${wanted}`;
  return (qualifiedName) => qualifiedName === name || qualifiedName === wanted || qualifiedName.endsWith(ending);
};

const inFile = (graph: Graph, workTree: WorkTree, path: string): number[] => {
  const [file] = readingsOf(workTree, path).flatMap(
    (reading) => graph.files.find((each) => each.path === reading) ?? [],
  );
  return file ? graph.select((_, symbol) => graph.fileOf(symbol) === file) : [];
};

const atLine = (graph: Graph, symbols: number[], line: number): number[] =>
  symbols
    .filter((symbol) => {
      const { start_line, end_line } = graph.describe(symbol);
      return start_line <= line && line <= end_line;
    })
    .slice(-1);

const byName = (graph: Graph, symbols: number[], name: string): number[] => {
  const exact = symbols.filter((symbol) => graph.describe(symbol).id.endsWith(`#${name}`));
  const fits = nameTest(name);
  return exact.length > 0 ? exact : symbols.filter((symbol) => fits(graph.qualifiedNames[symbol] ?? ""));
};

const matching = (graph: Graph, workTree: WorkTree, text: string): number[] => {
  const [, path = text, name, line] = /^(.+?)(?:#(.+)|:(\d+))$/.exec(text) ?? [];
  const symbols = inFile(graph, workTree, path);
  if (symbols.length === 0) return graph.select(nameTest(text));
  if (name) return byName(graph, symbols, name);
  return line ? atLine(graph, symbols, Number(line)) : symbols.slice(0, 1);
};

/** The symbols that an id, a path, `PATH#NAME`, `PATH:LINE` or a name stands for. */
export const findSymbols = (graph: Graph, workTree: WorkTree, text: string): number[] => {
  const found = matching(graph, workTree, text);
  if (found.length > 0) return found;
  const [near] = nearest(text, graph.qualifiedNames.map(lastName));
  throw new JouetError("not_found", `no symbol \`${text}\``, {
    hint: near ? `did you mean \`${near}\`?` : "`jouet graph symbols WORD` searches for one",
  });
};
