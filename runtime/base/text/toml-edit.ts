import { isTable } from "../collections.ts";
import { sectionsOf } from "./toml-sections.ts";

// These work on a file's bytes read as Latin-1, so that whatever they do not touch is written back as it was.

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const ANY_HEADER = /^\s*\[\[?[\w"' .-]+\]\]?\s*(#.*)?\s*$/;

const quoted = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f");
const keyText = (key: string): string => (/^[\w-]+$/.test(key) ? key : quoted(key));

const pairsOf = (table: Record<string, unknown>): string[] =>
  Object.entries(table).flatMap(([key, value]) => (value === undefined ? [] : `${keyText(key)} = ${valueText(value)}`));

/** A value as inline TOML, as people write triggers. A TOML library would write a table for each. */
const valueText = (value: unknown): string => {
  if (value instanceof Date) return quoted(value.toISOString());
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  if (isTable(value)) return `{ ${pairsOf(value).join(", ")} }`;
  return typeof value === "string" ? quoted(value) : String(value);
};

export const sectionText = (table: string, name: string, definition: Record<string, unknown>): string =>
  [`[${table}.${keyText(name)}]`, ...pairsOf(definition), ""].join("\n");

/** The file with `text` at its end, in the file's own line ends. */
export const withSection = (file: Buffer, text: string): Buffer => {
  const old = file.toString("latin1").replace(BYTE_ORDER_MARK, "");
  const gap = old === "" || /(\r?\n){2}$/.test(old) ? "" : /[\r\n]$/.test(old) ? "\n" : "\n\n";
  return Buffer.concat([file, Buffer.from((gap + text).replaceAll("\n", old.match(/\r\n?|\n/)?.[0] ?? "\n"))]);
};

/** The file without one section's tables. Lines that are only comments stay. */
export const withoutSection = (file: Buffer, table: string, name: string): Buffer => {
  const whole = file.toString("latin1");
  const [mark = ""] = whole.match(BYTE_ORDER_MARK) ?? [];
  const lines = whole.slice(mark.length).split(/(?<=\n|\r(?!\n))/);
  const isBlank = (at: number): boolean => (lines[at] ?? "").trim() === "";
  const doomed = new Set<number>();
  let isOwn = true;
  for (const line of sectionsOf(lines, table).get(name)?.lines ?? []) {
    const text = lines[line - 1] ?? "";
    if (ANY_HEADER.test(text)) isOwn = sectionsOf([text], table).has(name);
    if (isOwn && !/^\s*(#|$)/.test(text)) doomed.add(line - 1);
  }
  // The blank lines that set it apart go with it: those above it, or at the top of the file those below.
  for (let at = lines.length - 1; at >= 0; at--) if (isBlank(at) && doomed.has(at + 1)) doomed.add(at);
  for (let at = 1; at < lines.length && doomed.has(at - 1); at++) if (isBlank(at)) doomed.add(at);
  return Buffer.from(mark + lines.filter((_, at) => !doomed.has(at)).join(""), "latin1");
};
