import { oneLine, plural, shorten } from "../../base/text/words.ts";
import type { PublicApi } from "./search.ts";
import type { SourceReader } from "./source/reader.ts";
import type { ApiItem, NamedItem } from "./source/tree.ts";

const MOST_MATCHES = 3;
const MOST_LISTED = 20;
const OUTLINE_WIDTH = 160;
/** The share of an outline's budget that is kept for the bare names of what did not fit. */
const FOR_NAMES = 0.3;

/** @luau */
type DocsItem = Pick<ApiItem, "kind" | "signature" | "file" | "line"> & {
  path: string;
  summary: string;
  members: number;
};

/** @luau */
type DocsMatch = Pick<ApiItem, "kind" | "signature" | "file" | "line" | "doc"> & {
  path: string;
  end_line: number;
  excerpt: string;
  excerpt_line: number;
};

/** A module's outline or some definitions, as JSON and as text. */
export interface DocsPage {
  json:
    | { items: DocsItem[]; more_items?: number }
    | { matches: DocsMatch[]; more_matches?: string[]; unlisted_matches?: number };
  lines: string[];
}

/** With its line break. */
export const sizeOf = (...lines: string[]): number => lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);

/** As many whole lines as fit, or the start of the first if not even that does. */
const clip = (text: string, bytes: number): string => {
  if (sizeOf(text) <= bytes) return text;
  const start = Buffer.from(text).toString("utf8", 0, Math.max(0, bytes - 1));
  const end = start.lastIndexOf("\n");
  return end > 0 ? start.slice(0, end) : start.replace(/\ufffd$/, "");
};

/** `LABEL: a, b, ...` with as many names as fit. */
const listed = (label: string, names: string[], bytes: number): string => {
  let left = bytes - sizeOf(`${label}: ...`);
  const fitting = names.filter((name) => {
    left -= sizeOf(name) + 1;
    return left >= 0;
  });
  return `${label}: ${[...fitting, ...(fitting.length < names.length ? ["..."] : [])].join(", ")}`;
};

/** The first sentence of prose, which may come after badges or a heading. */
const summaryOf = (doc: string): string => {
  const paragraph = doc.split(/\n\s*\n|\n\s*(?=@)/).find((each) => !/^\s*(\[?!\[|\[.*\]: |[<#]|$)/.test(each)) ?? "";
  const words = paragraph.slice(0, 1000).trim().replace(/\s+/g, " ");
  return shorten(words.replace(/(?<=\.) [A-Z].*/, ""), OUTLINE_WIDTH);
};

/** Its signature, led by whatever that does not say: its kind, or a name that it was given on the way. */
const titleOf = ({ kind, signature }: ApiItem, name: string): string => {
  const head = shorten(signature.split("\n", 1)[0] ?? "", OUTLINE_WIDTH);
  const words = head.split(/[^\p{L}\p{N}_$]+/u);
  if (kind === "reexport" || !words.slice(0, 6).includes(name)) return `${kind} ${name}${head && `: ${head}`}`;
  return words[0] === name ? `${kind} ${head}` : head;
};

const outlineItem = async (surface: PublicApi, { path, item }: NamedItem, name: string) => {
  const { kind, file, line, signature } = item;
  const [summary, members] = [summaryOf(item.doc), (await surface.names(item)).size];
  const count = members > 0 ? `  (${plural(members, "member")})` : "";
  return {
    json: { kind, path, signature, summary, file, line, members },
    lines: [oneLine(titleOf(item, name.startsWith("/") ? path : name) + count), ...(summary ? [`  ${summary}`] : [])],
  };
};

/** A module's names in the order of its source. Only those that are shown are followed to their definitions. */
export const outline = async (surface: PublicApi, module: NamedItem, bytes: number): Promise<DocsPage> => {
  const names = [...(await surface.names(module.item))];
  const summary = summaryOf(module.item.doc);
  const lines = summary && sizeOf(summary) < bytes / 4 ? [summary, ""] : [];
  const items: DocsItem[] = [];
  const shown = new Set<ApiItem>();
  let left = bytes - sizeOf(...lines);
  let forNames = sizeOf(...names.map(([name]) => `${name},`));
  for (const [at, [name, bindings]] of names.entries()) {
    const places = (await surface.places(module, name, bindings)).filter(
      ({ item }) => name !== "default" || !shown.has(item),
    );
    const entries = [];
    for (const place of places) entries.push(await outlineItem(surface, place, name));
    const added = entries.flatMap((entry) => entry.lines);
    forNames -= sizeOf(`${name},`);
    const kept = forNames > 0 ? Math.min(forNames, bytes * FOR_NAMES) + sizeOf(`${names.length} more: ...`) : 0;
    if (items.length > 0 && sizeOf(...added) + kept > left) {
      const rest = names.slice(at).map(([each]) => each);
      return { json: { items, more_items: rest.length }, lines: [...lines, listed(`${rest.length} more`, rest, left)] };
    }
    left -= sizeOf(...added);
    lines.push(...added);
    items.push(...entries.map((entry) => entry.json));
    for (const { item } of places) shown.add(item);
  }
  return { json: { items }, lines: items.length > 0 ? lines : [...lines, "nothing found in it"] };
};

/** The doc and the source share the room, each taking what the other leaves. */
const share = (doc: string, source: string, room: number): { doc: string; excerpt: string } => {
  const clipped = clip(doc, Math.max(Math.floor(room / 2), room - sizeOf(source)));
  return { doc: clipped, excerpt: clip(source, room - sizeOf(clipped)) };
};

const match = async (surface: PublicApi, reader: SourceReader, { path, item }: NamedItem, bytes: number) => {
  const { kind, file, line, endLine, signature } = item;
  const title = oneLine(`${kind} ${path} (${file}:${line}-${endLine})`);
  const [head = ""] = signature.split("\n", 1);
  const source = reader
    .text(file)
    .split("\n", endLine)
    .slice(line - 1)
    .join("\n");
  const isWhole = sizeOf("", title, "", item.doc, "", source) <= bytes;
  const cut = (from: number): string => `... cut; the source goes on in lines ${from}-${endLine}`;
  const room = isWhole ? Infinity : bytes - sizeOf("", title, head, "", "...", "", cut(endLine));
  const names = isWhole || room < 100 ? [] : [...(await surface.names(item)).keys()];
  const members = names.length > 0 ? [listed("members", names, room / 4)] : [];
  const { doc, excerpt } = share(item.doc, source, room - sizeOf(...members));
  const reached = Math.min(endLine, line + (excerpt ? excerpt.split("\n").length : 0));
  // A docstring is part of the source.
  const repeatsSource = isWhole && /\.pyi?$/.test(file);
  return {
    json: { kind, path, file, line, end_line: endLine, signature, doc, excerpt, excerpt_line: line },
    lines: [
      "",
      title,
      ...(isWhole ? [] : [head]),
      ...(doc && !repeatsSource ? ["", doc, ...(doc === item.doc ? [] : ["..."])] : []),
      ...(excerpt ? ["", excerpt] : []),
      ...(excerpt === source ? [] : [cut(reached)]),
      ...members,
    ],
  };
};

/** The first matches share the budget, each leaving what it does not need to the next. */
export const definitions = async (
  surface: PublicApi,
  reader: SourceReader,
  places: NamedItem[],
  bytes: number,
): Promise<DocsPage> => {
  const first = places.slice(0, MOST_MATCHES);
  const others = places.slice(MOST_MATCHES, MOST_MATCHES + MOST_LISTED).map(({ path }) => path);
  const unlisted = places.length - first.length - others.length;
  const foot = others.length > 0 ? ["", listed(`${others.length + unlisted} more`, others, bytes / 4)] : [];
  const matches = [];
  let left = bytes - sizeOf(...foot);
  for (const [at, place] of first.entries()) {
    const shown = await match(surface, reader, place, Math.floor(left / (first.length - at)));
    left -= sizeOf(...shown.lines);
    matches.push(shown);
  }
  return {
    json: {
      matches: matches.map(({ json }) => json),
      more_matches: others.length > 0 ? others : undefined,
      unlisted_matches: unlisted || undefined,
    },
    lines: [...matches.flatMap(({ lines }) => lines), ...foot].slice(1),
  };
};
