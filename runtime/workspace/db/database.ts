import { JouetError } from "../../base/errors.ts";
import { formatElapsed } from "../../base/text/duration.ts";

export interface Statement {
  sql: string;
  /** The rows to keep. The rest are only counted. */
  limit: number;
  /** The characters of a value to keep; 0 keeps all. */
  width: number;
}

export interface Rows {
  columns: string[];
  rows: unknown[][];
  /** How many more there were, up to `MOST_COUNTED`. */
  more: number;
}

export interface Database {
  kind: "sqlite" | "postgres";
  /** Its path or URL, without the password. */
  name: string;
  /** Runs the statements on one snapshot. The database itself refuses any write. */
  read(statements: Statement[], timeoutMs: number): Promise<Rows[]>;
}

export const MOST_COUNTED = 100_000;
const MOST_KEPT_CHARACTERS = 32 * 1024 * 1024;

export const refusedWrite = (why: string): JouetError =>
  new JouetError("precondition", `only one statement that reads is run: ${why}`);

export const tooSlow = (timeoutMs: number): JouetError =>
  new JouetError("timeout", `the query was stopped after ${formatElapsed(timeoutMs)}`);

export const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

export const CUT_MARK = /…\[\+\d+ chars\]$/;

const cut = (value: unknown, width: number): unknown => {
  const text = typeof value === "object" && value !== null ? textOf(value) : value;
  if (width === 0 || typeof text !== "string" || text.length <= width) return value;
  const kept = [...text.slice(0, width * 2)].slice(0, width).join("");
  const rest = text.slice(kept.length).replace(/[\udc00-\udfff]/g, "").length;
  return rest === 0 ? value : `${kept}…[+${rest} chars]`;
};

/** Keeps a statement's first rows and counts the others. `add` says whether it wants more. */
export const createRowCollector = ({ limit, width }: Statement, plain: (value: unknown, column: number) => unknown) => {
  const found: Omit<Rows, "columns"> = { rows: [], more: 0 };
  let characters = 0;
  const add = (row: unknown[]): boolean => {
    if (found.rows.length >= limit || characters > MOST_KEPT_CHARACTERS) return ++found.more < MOST_COUNTED;
    const kept = row.map((value, column) => (value === null ? null : cut(plain(value, column), width)));
    characters += JSON.stringify(kept).length;
    found.rows.push(kept);
    return true;
  };
  return { found, add };
};
