import { EXIT, JouetError } from "../../../base/errors.ts";
import type { Host, Outcome } from "../../../base/host.ts";
import { workTreeOf } from "../../../base/host.ts";
import { plural } from "../../../base/text/words.ts";
import { type CodeSymbol, type Direction, EDGE_KINDS, type Edge, type EdgeKind, type Graph } from "../graph/graph.ts";
import { freshGraph } from "../index/refresh.ts";
import { findSymbols, requireText } from "./find.ts";
import { MOST_RESULTS, type Page, type Paging, paginate, placeOf, symbolLine } from "./page.ts";

/** @luau */
type CodeTraversal = { symbols: (Page<Item> & { symbol: CodeSymbol })[]; more_symbols?: number };

const MOST_SYMBOLS = 5;

export const CALLS: readonly EdgeKind[] = ["instantiates", "calls", "references"];

interface Walk {
  direction: Direction;
  /** Of several edges to one symbol, the first kind is reported. */
  kinds: readonly EdgeKind[];
  noun: string;
  /** The walk also starts from the symbol's members, and its results are grouped by file. */
  isWhole?: true;
}

interface Request extends Paging {
  symbol: string;
  depth: number;
}

type Reached = Edge & { depth: number };
/** @luau CodeReached */
type Item = CodeSymbol & { depth: number; via: EdgeKind; line: number | undefined };

const withMembers = (graph: Graph, symbol: number): number[] => {
  const [membersOf, all] = [graph.members(), new Set([symbol])];
  for (const holder of all) for (const member of membersOf(holder)) all.add(member);
  return [...all];
};

/** Breadth first, and no further than it takes to know that there are too many. */
const reach = (
  starts: number[],
  edgesOf: (symbol: number) => Edge[],
  { kinds, isWhole }: Walk,
  depths: number,
): Reached[] => {
  // A function that calls itself is among its own callers.
  const [seen, reached] = [new Set(isWhole ? starts : []), [] as Reached[]];
  let frontier = starts;
  for (let depth = 1; depth <= depths && frontier.length > 0 && reached.length <= MOST_RESULTS; depth++) {
    const edges = frontier.flatMap(edgesOf).filter(({ kind }) => kinds.includes(kind));
    edges.sort((a, b) => a.symbol - b.symbol || kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || a.line - b.line);
    const fresh = edges.filter(({ symbol }) => !seen.has(symbol) && seen.add(symbol));
    for (const edge of fresh) reached.push({ ...edge, depth });
    frontier = fresh.map(({ symbol }) => symbol);
  }
  return reached;
};

const itemLine = (item: Item, { direction }: Walk): string => {
  const place = placeOf(item, direction === "backward" ? item.line : undefined);
  const name = item.kind === "file" ? "(top level)" : `${item.kind} ${item.qualified_name}`;
  return `  ${place} ${name}, ${item.via}${item.depth > 1 ? `, depth ${item.depth}` : ""}`;
};

const traversal =
  (walk: Walk) =>
  async ({ symbol: text, depth, budget, page }: Request, host: Host): Promise<Outcome<CodeTraversal>> => {
    const wanted = requireText(text, "the symbol");
    if (depth === 0) throw new JouetError("usage", "--depth must be 1 or more");
    const graph = await freshGraph(host);
    const found = findSymbols(graph, workTreeOf(host), wanted);
    const [chosen, edgesOf] = [found.slice(0, MOST_SYMBOLS), graph.edges(walk.direction)];
    const paging = { page, budget: Math.ceil(budget / chosen.length) };
    const itemOf = ({ symbol, kind, line, depth }: Reached): Item => ({
      ...graph.describe(symbol),
      depth,
      via: kind,
      line: line || undefined,
    });
    const answers = chosen.map((start) => {
      const reached = reach(walk.isWhole ? withMembers(graph, start) : [start], edgesOf, walk, depth);
      const listed = reached.splice(0, MOST_RESULTS);
      if (walk.isWhole) listed.sort((a, b) => graph.fileOf(a.symbol).symbol - graph.fileOf(b.symbol).symbol);
      return {
        symbol: graph.describe(start),
        ...paginate([...listed, ...reached], paging, itemOf, (item) => itemLine(item, walk)),
      };
    });
    const lines = answers.flatMap(({ symbol, page, lines }) => [
      symbolLine(symbol),
      `${plural(page.total, walk.noun)}${page.total ? ":" : ""}`,
      ...lines,
      "",
    ]);
    const more = found.length - chosen.length;
    if (more > 0) lines.push(`${plural(more, "more symbol")} of that name; choose one as PATH#NAME`);
    return {
      exitCode: answers.some(({ page }) => page.capped) ? EXIT.failed : EXIT.ok,
      json: { symbols: answers.map(({ symbol, page }) => ({ symbol, ...page })), more_symbols: more || undefined },
      text: lines.join("\n").trimEnd(),
    };
  };

export const callers = traversal({ direction: "backward", kinds: CALLS, noun: "caller" });
export const callees = traversal({ direction: "forward", kinds: CALLS, noun: "callee" });
export const impact = traversal({ direction: "backward", kinds: EDGE_KINDS, noun: "dependent", isWhole: true });
