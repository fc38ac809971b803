import { posix } from "node:path";
import { oneLine, shorten } from "../../../base/text/words.ts";
import type { Definition, LanguageName } from "../syntax/facts.ts";
import { EDGE_KINDS, type EdgeKind, type GraphTables, type SymbolDetails, type SymbolKind } from "./graph.ts";

const LONGEST_DOC = 1000;

export class GraphBuilder {
  readonly #files: GraphTables["files"] = [];
  readonly #names: string[] = [];
  readonly #fileOf: number[] = [];
  readonly #parents: number[] = [];
  readonly #rows: string[] = [];
  readonly #rowEnds: number[] = [];
  readonly #edges: number[] = [];
  readonly #twins = new Map<string, number>();

  addFile(path: string, language: LanguageName, lines: number): number {
    this.#files.push({ path, language, symbol: this.#names.length });
    this.#twins.clear();
    return this.#add(posix.basename(path), ["file", 1, lines, 1, false]);
  }

  /** Adds a definition to the file that was added last. */
  addDefinition({ kind, qualifiedName, startLine, endLine, exported, signature, doc = "" }: Definition): number {
    const twin = (this.#twins.get(qualifiedName) ?? 0) + 1;
    this.#twins.set(qualifiedName, twin);
    return this.#add(qualifiedName, [
      kind as SymbolKind,
      startLine,
      endLine,
      twin,
      exported,
      signature,
      shorten(doc, LONGEST_DOC),
    ]);
  }

  setParent(symbol: number, parent: number): void {
    this.#parents[symbol] = parent;
  }

  addEdge(from: number, to: number, kind: EdgeKind, line: number): void {
    this.#edges.push(from, to, EDGE_KINDS.indexOf(kind), line);
  }

  finish(): GraphTables {
    return {
      files: this.#files,
      qualifiedNames: this.#names.join("\n"),
      fileOf: Uint32Array.from(this.#fileOf),
      parents: Int32Array.from(this.#parents),
      rows: Buffer.from(this.#rows.join("")),
      rowEnds: Uint32Array.from(this.#rowEnds),
      edges: Uint32Array.from(this.#edges),
    };
  }

  #add(name: string, row: SymbolDetails): number {
    const json = JSON.stringify(row);
    this.#rows.push(json);
    this.#rowEnds.push((this.#rowEnds.at(-1) ?? 0) + Buffer.byteLength(json));
    this.#fileOf.push(this.#files.length - 1);
    this.#parents.push(-1);
    return this.#names.push(oneLine(name)) - 1;
  }
}
