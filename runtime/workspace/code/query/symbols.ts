import { EXIT, JouetError } from "../../../base/errors.ts";
import type { Host, Outcome } from "../../../base/host.ts";
import { workTreeOf } from "../../../base/host.ts";
import { type CodeSymbol, type Graph, lastName } from "../graph/graph.ts";
import { freshGraph } from "../index/refresh.ts";
import { nameTest, readingsOf, requireText, wordsOf } from "./find.ts";
import { type Page, type Paging, paginate, symbolLine } from "./page.ts";

/** @luau */
type CodeSymbols = Page<CodeSymbol> & { query?: string };

interface Search extends Paging {
  query: string | undefined;
  kind: string | undefined;
  path: string | undefined;
}

/** The exact name first, then the ends of qualified names, then the names that have all its words. */
const ranked = (graph: Graph, query: string): number[] => {
  const [isNamed, words] = [nameTest(query), wordsOf(query)];
  const hasWords = (name: string): boolean =>
    words.every((word) => name.toLowerCase().includes(word) && wordsOf(name).some((own) => own.startsWith(word)));
  const lengthOf = (symbol: number): number => graph.qualifiedNames[symbol]?.length ?? 0;
  return [
    ...new Set([
      ...graph.select((name) => lastName(name) === query),
      ...graph.select(isNamed),
      ...(words.length > 0 ? graph.select(hasWords) : []).sort((a, b) => lengthOf(a) - lengthOf(b)),
    ]),
  ];
};

const filesUnder = (graph: Graph, host: Host, path: string): Set<unknown> => {
  const under = readingsOf(workTreeOf(host), path).map((prefix) =>
    graph.files.filter((file) => prefix === "" || `${file.path}/`.startsWith(`${prefix}/`)),
  );
  return new Set(under.find((files) => files.length > 0));
};

export const symbols = async ({ query, kind, path, ...paging }: Search, host: Host): Promise<Outcome<CodeSymbols>> => {
  const wanted = query === undefined ? undefined : requireText(query, "the query");
  const graph = await freshGraph(host);
  const files = path === undefined ? undefined : filesUnder(graph, host, path);
  const fits = (symbol: number): boolean => {
    const file = graph.fileOf(symbol);
    if (files && !files.has(file)) return false;
    return kind ? graph.describe(symbol).kind === kind : file.symbol !== symbol;
  };
  const found = (wanted ? ranked(graph, wanted) : graph.select(() => true)).filter(fits);
  if (found.length === 0) {
    throw new JouetError(
      "not_found",
      `no ${kind ?? "symbol"}${wanted ? ` matches \`${wanted}\`` : ""}${path ? ` in ${path}` : ""}`,
    );
  }
  const { page, lines } = paginate(found, paging, (symbol) => graph.describe(symbol), symbolLine);
  return { exitCode: EXIT.ok, json: { query, ...page }, text: lines.join("\n") };
};
