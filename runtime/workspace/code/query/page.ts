import { oneLine, shorten } from "../../../base/text/words.ts";
import type { CodeSymbol } from "../graph/graph.ts";

export const MOST_RESULTS = 2000;
const WIDEST_SIGNATURE = 140;

export interface Paging {
  /** Bytes of text on a page; 0 for no limit. */
  budget: number;
  page: number;
}

/** @luau CodePage */
export interface Page<Item> {
  items: Item[];
  total: number;
  page: number;
  pages: number;
  capped?: true | undefined;
}

export const placeOf = ({ path, start_line }: CodeSymbol, line = start_line): string => `${oneLine(path)}:${line}`;

export const symbolLine = (symbol: CodeSymbol): string =>
  `${placeOf(symbol)} ${symbol.kind} ${symbol.qualified_name}${symbol.signature ? `  ${shorten(symbol.signature, WIDEST_SIGNATURE)}` : ""}`;

/** One page of the results, and its lines. Each page holds at least one result. */
export const paginate = <Result, Item>(
  results: Result[],
  { budget, page: wanted }: Paging,
  itemOf: (result: Result) => Item,
  textOf: (item: Item) => string,
): { page: Page<Item>; lines: string[] } => {
  const pages: { item: Item; text: string }[][] = [];
  let room = 0;
  for (const item of results.slice(0, MOST_RESULTS).map(itemOf)) {
    const text = textOf(item);
    const size = Buffer.byteLength(text) + 1;
    if (size > room) {
      pages.push([]);
      room = budget || Infinity;
    }
    pages.at(-1)?.push({ item, text });
    room -= size;
  }
  const count = Math.max(1, pages.length);
  const page = Math.min(Math.max(1, wanted), count);
  const shown = pages[page - 1] ?? [];
  const [total, capped] = [Math.min(results.length, MOST_RESULTS), results.length > MOST_RESULTS || undefined];
  const lines = shown.map(({ text }) => text);
  if (count > 1)
    lines.push(`page ${page} of ${count}, ${total} in all${page < count ? `; next: --page ${page + 1}` : ""}`);
  if (capped) lines.push(`only the first ${MOST_RESULTS} are listed`);
  return { page: { items: shown.map(({ item }) => item), total, page, pages: count, capped }, lines };
};
