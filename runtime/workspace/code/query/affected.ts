import { EXIT, JouetError } from "../../../base/errors.ts";
import type { Host, Outcome } from "../../../base/host.ts";
import { workTreeOf } from "../../../base/host.ts";
import { oneLine } from "../../../base/text/words.ts";
import type { Graph } from "../graph/graph.ts";
import { freshGraph } from "../index/refresh.ts";
import { isTest } from "../syntax/tree-paths.ts";
import { readingsOf } from "./find.ts";

/** @luau */
type CodeAffected = { tests: { path: string; via: string[] }[]; unknown?: string[] };

/** Every file that depends on these, with the one through which it was first reached. */
const dependents = (graph: Graph, changed: number[]): Map<number, number | undefined> => {
  const edgesOf = graph.edges("backward", true);
  const reachedFrom = new Map<number, number | undefined>(changed.map((file) => [file, undefined]));
  // The loop also visits the files that it adds.
  for (const file of reachedFrom.keys()) {
    for (const { symbol } of edgesOf(file)) if (!reachedFrom.has(symbol)) reachedFrom.set(symbol, file);
  }
  return reachedFrom;
};

export const affected = async ({ files }: { files: string[] }, host: Host): Promise<Outcome<CodeAffected>> => {
  if (files.length === 0) throw new JouetError("usage", "name the files that changed");
  const graph = await freshGraph(host);
  const byPath = new Map(graph.files.map(({ path, symbol }) => [path, symbol]));
  const named = (file: string): number[] =>
    readingsOf(workTreeOf(host), file).flatMap((path) => byPath.get(path) ?? []);
  const unknown = files.filter((file) => named(file).length === 0);
  const reachedFrom = dependents(graph, files.flatMap(named));

  const chainTo = (test: number): string[] => {
    const chain: string[] = [];
    for (let file: number | undefined = test; file !== undefined; file = reachedFrom.get(file))
      chain.push(graph.fileOf(file).path);
    return chain.reverse();
  };
  const tests = graph.files
    .filter(({ path, symbol }) => reachedFrom.has(symbol) && isTest(path))
    .map(({ path, symbol }) => ({ path, via: chainTo(symbol) }));
  for (const file of unknown) host.output.note(`${oneLine(file)} is not in the graph, so any test may depend on it`);
  return {
    exitCode: unknown.length > 0 ? EXIT.failed : EXIT.ok,
    json: { tests, unknown: unknown.length > 0 ? unknown : undefined },
    text: tests.map(({ path }) => oneLine(path)).join("\n"),
  };
};
