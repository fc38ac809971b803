import { readFileSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { createRowCollector, type Rows, type Statement } from "./database.ts";

// A program of its own, because SQLite can only be stopped in the middle of a query by ending its process.
// It reads a request on standard input and prints the answer.

export interface ReaderRequest {
  path: string;
  statements: Statement[];
}

export type ReaderResponse = { results: Rows[] } | { isWrite: boolean; message: string };

interface Prepared {
  columns: string[];
  rows: Iterable<unknown[]>;
}

type Prepare = (sql: string) => Prepared;

class WriteAttempted extends Error {}

const SECOND_STATEMENT = "there is a second statement";
const WAIT_FOR_LOCK = "PRAGMA busy_timeout = 5000; PRAGMA query_only = ON; BEGIN";

interface BuiltInStatement {
  sourceSQL: string;
  columns(): { name: string }[];
  setReadBigInts(on: true): void;
  setReturnArrays?(on: true): void;
  iterate(): Iterable<unknown[]>;
}

interface BuiltIn {
  DatabaseSync: new (
    path: string,
    options: { readOnly: true },
  ) => { exec(sql: string): void; prepare(sql: string): BuiltInStatement };
  StatementSync: { prototype: BuiltInStatement };
}

const openBuiltIn = ({ DatabaseSync }: BuiltIn, path: string): Prepare => {
  const db = new DatabaseSync(path, { readOnly: true });
  db.exec(WAIT_FOR_LOCK);
  return (sql) => {
    const statement = db.prepare(sql);
    // SQLite would silently ignore any statement after the first.
    if (sql.slice(statement.sourceSQL.length).replace(/--.*|\/\*[\s\S]*?(\*\/|$)|[\s;]/g, "") !== "")
      throw new WriteAttempted(SECOND_STATEMENT);
    statement.setReadBigInts(true);
    statement.setReturnArrays?.(true);
    return { columns: statement.columns().map(({ name }) => name), rows: statement.iterate() };
  };
};

const openNative = async (path: string): Promise<Prepare> => {
  const { default: Sqlite } = await import("better-sqlite3");
  const db = new Sqlite(path, { readonly: true, fileMustExist: true }).exec(WAIT_FOR_LOCK);
  return (sql) => {
    const statement = db.prepare<[], unknown[]>(sql);
    if (!statement.readonly || !statement.reader) throw new WriteAttempted("this one changes something");
    return { columns: statement.columns().map(({ name }) => name), rows: statement.raw().safeIntegers().iterate() };
  };
};

const plain = (value: unknown): unknown => {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString("hex")}'`;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
};

const run = (prepare: Prepare, statement: Statement): Rows => {
  const { columns, rows } = prepare(statement.sql);
  const { found, add } = createRowCollector(statement, plain);
  for (const row of rows) if (!add(row)) break;
  return { columns, ...found };
};

const answer = async ({ path, statements }: ReaderRequest): Promise<ReaderResponse> => {
  try {
    // The Action can carry no native module, and runs on a Node that has SQLite built in.
    const builtIn = process.getBuiltinModule("node:sqlite") as BuiltIn | undefined;
    const prepare = builtIn?.StatementSync.prototype.setReturnArrays
      ? openBuiltIn(builtIn, path)
      : await openNative(path);
    return { results: statements.map((statement) => run(prepare, statement)) };
  } catch (error) {
    const message = messageOf(error).split("\n")[0] ?? "";
    if (/more than one statement/.test(message)) return { isWrite: true, message: SECOND_STATEMENT };
    return {
      isWrite: error instanceof WriteAttempted || /readonly database|within a transaction/.test(message),
      message,
    };
  }
};

answer(JSON.parse(readFileSync(0, "utf8"))).then((result) => process.stdout.write(JSON.stringify(result)));
