import { JouetError } from "../../base/errors.ts";
import { shorten } from "../../base/text/words.ts";

/** @luau GitFileStat */
export interface FileStat {
  path: string;
  /** The old path of a renamed file. */
  from?: string;
  /** Null for a binary file. */
  added: number | null;
  deleted: number | null;
}

const ROW = /^(\d+|-)\t(\d+|-)\t(.+)$/s;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const ONE_QUOTED = new RegExp(`^${QUOTED}$`, "s");
const WHOLE_RENAME = new RegExp(`^(${QUOTED}|.+?) => (.+)$`, "s");
/** `src/{old => new}/file`: the braces enclose whole segments. */
const PARTIAL_RENAME = /^([^"]*\/|)\{([^"]*) => ([^"]*?)\}(|\/[^"]*)$/;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** git quotes like C, with each byte of a character as its own octal escape. */
export const unquote = (word: string): string => {
  if (!ONE_QUOTED.test(word)) return word;
  const bytes = Buffer.from(word.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
};

const parsePaths = (field: string): Pick<FileStat, "path" | "from"> => {
  if (ONE_QUOTED.test(field)) return { path: unquote(field) };
  const [partial, before, oldPart, newPart, after] = field.match(PARTIAL_RENAME) ?? [];
  if (partial) {
    const whole = (part = ""): string => `${before}${part}${after}`.replace("//", "/").replace(/^\//, "");
    return { path: whole(newPart), from: whole(oldPart) };
  }
  const [, from, to] = field.match(WHOLE_RENAME) ?? [];
  return from && to ? { path: unquote(to), from: unquote(from) } : { path: field };
};

const parseRow = (row: string): FileStat => {
  const [, added, deleted, field] = row.match(ROW) ?? [];
  if (!field) throw new JouetError("failed", `\`${shorten(row, 60)}\` is not a line of \`git diff --numstat\``);
  const count = (text: string | undefined): number | null => (text === "-" ? null : Number(text));
  return { ...parsePaths(field), added: count(added), deleted: count(deleted) };
};

export const parseNumstat = (text: string): FileStat[] => text.split(/\r?\n/).filter(Boolean).map(parseRow);

/** Quotes the files whose own names hold ` => `, which git prints just as it prints a rename. */
export const quoteArrowNames = (text: string, paths: string[]): string =>
  text.replace(/(?<=\t)[^\t\n"]* => [^\n"]*$/gm, (field) => (paths.includes(field) ? `"${field}"` : field));
