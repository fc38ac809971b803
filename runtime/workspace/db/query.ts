import type { CallerHost } from "../../base/capabilities.ts";
import { JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { alignColumns, plural } from "../../base/text/words.ts";
import { CUT_MARK, type Database, MOST_COUNTED, type Rows, refusedWrite, textOf } from "./database.ts";
import { type DatabaseArgs, findDatabase } from "./find.ts";
import { assertNoEffects } from "./postgres-effects.ts";

/** @luau */
interface DbRows {
  columns: string[];
  rows: unknown[][];
  more_rows?: number;
  more_rows_at_least?: true;
  over_budget?: true;
  cut_values?: number;
}

interface QueryArgs extends DatabaseArgs {
  sql: string;
  limit: number;
  width: number;
  budget: number;
  timeout: number;
}

const READING = ["select", "with", "values", "table", "show", "explain"];
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Matches the pragmas that only read. An argument to any other pragma sets something. */
const ASKING =
  /^pragma\s+(\w+\.)?(\w+\s*;?\s*$|(table_x?info|table_list|index_(list|x?info)|foreign_key_(list|check)|(integrity|quick)_check)\b)/i;

/** Refuses an obvious write, for a clear message. What really stops a write is the database itself. */
const assertReads = (sql: string, { kind }: Database): void => {
  const start = /(?:\s+|--.*|\/\*[\s\S]*?\*\/|\()/y;
  let at = 0;
  while (start.test(sql)) at = start.lastIndex;
  const bare = sql.slice(at);
  const word = bare.match(/^\w*/)?.[0].toLowerCase() ?? "";
  if (/^[\s;]*$/.test(bare)) throw new JouetError("usage", "the SQL is empty");
  if (kind === "sqlite" && word === "pragma") {
    if (!ASKING.test(bare)) throw refusedWrite("this pragma sets something");
  } else if (!READING.includes(word))
    throw refusedWrite(`it must start with ${READING.join(", ")}, not \`${word || bare[0]}\``);
  if (kind === "postgres") assertNoEffects(bare);
};

const cellOf = (value: unknown): string =>
  value === null ? "NULL" : textOf(value).replace(/\r?\n/g, "\\n").replaceAll("\t", "\\t");

/** How many of these sizes fit in the budget. The first always counts as fitting. */
export const countWithinBudget = (sizes: number[], budget: number): number => {
  let left = budget || Infinity;
  const over = sizes.findIndex((size) => {
    left -= size;
    return left < 0;
  });
  return over < 0 ? sizes.length : Math.max(1, over);
};

/** `jouet db query`. */
export const dbQuery = async (args: QueryArgs, context: CallerHost): Promise<Outcome<DbRows>> => {
  const { sql, limit, width, budget, timeout } = args;
  if (timeout === 0) throw new JouetError("usage", "--timeout must be more than 0");
  const { database } = await findDatabase(args, context);
  assertReads(sql, database);
  const [found] = (await database.read([{ sql, limit, width }], Math.min(timeout * 1000, LONGEST_TIMEOUT_MS))) as [
    Rows,
  ];

  const [heading = "", ...lines] = alignColumns([found.columns, ...found.rows.map((row) => row.map(cellOf))]);
  const count = countWithinBudget(
    lines.map((line) => Buffer.byteLength(line) + 1),
    budget,
  );
  const rows = found.rows.slice(0, count);
  const more = found.more + found.rows.length - count;
  const [isOverBudget, isAtLeast] = [count < found.rows.length, found.more >= MOST_COUNTED];
  const cutValues = rows
    .flat()
    .filter((value) => width > 0 && typeof value === "string" && CUT_MARK.test(value)).length;
  const rest =
    more > 0 ? `; ${isAtLeast ? "at least " : ""}${more} more, past ${isOverBudget ? "--budget" : "--limit"}` : "";
  return {
    exitCode: 0,
    json: {
      columns: found.columns,
      rows,
      more_rows: more || undefined,
      more_rows_at_least: isAtLeast || undefined,
      over_budget: isOverBudget || undefined,
      cut_values: cutValues || undefined,
    },
    text: [heading, ...lines.slice(0, count), plural(count, "row") + rest].join("\n"),
  };
};
