import { declareCommand, type Params, type Primitive } from "./declaration.ts";

export const DB_TYPES = `
type DbColumn = { name: string, type: string, not_null: boolean?, default: string?, primary_key: boolean?, references: string? }
type DbTable = {
	name: string, kind: string, columns: { DbColumn }, primary_key: { string }?,
	foreign_keys: { { columns: { string }, references: string } }?, indexes: { { name: string, on: string, unique: boolean? } }?,
	referenced_by: { string }?, rows: number?, rows_estimate: number?,
}
type DbSchema = {
	database: string, kind: "sqlite" | "postgres", source: string, tables: { DbTable }, omitted_tables: { string }?, budget: number?,
}
type DbRows = {
	columns: { string }, rows: { { any } }, more_rows: number?, more_rows_at_least: boolean?, over_budget: boolean?, cut_values: number?,
}
`;

const DATABASE = {
  url: { type: "string", help: "A Postgres URL or a SQLite file; DATABASE_URL unless given" },
  remote: { type: "switch", help: "Allow a Postgres server that is not on this machine" },
} as const satisfies Params;

const BUDGET = {
  budget: { type: "integer", default: "8000", placeholder: "BYTES", help: "How much text to fill; 0 is no limit" },
} as const satisfies Params;

export const DB_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.db.schema",
    about: "Describe a SQLite or Postgres database's tables, columns, keys and indexes",
    capability: "db.read",
    effects: { kind: "read" },
    args: { table: { type: "string", help: "Only this table, with its row count and what refers to it" } },
    flags: { ...DATABASE, ...BUDGET },
    returns: "DbSchema",
    load: async () => (await import("../workspace/db/schema.ts")).dbSchema,
  }),
  declareCommand({
    name: "jouet.db.query",
    about: "Run one query that only reads",
    capability: "db.read",
    effects: { kind: "read" },
    args: { sql: { type: "string", required: true, help: "The statement" } },
    flags: {
      ...DATABASE,
      limit: { type: "integer", default: "50", help: "How many rows to show" },
      width: { type: "integer", default: "80", help: "How many characters of a value to show; 0 shows all" },
      ...BUDGET,
      timeout: { type: "duration", default: "30s", help: "When to stop the query" },
    },
    returns: "DbRows",
    load: async () => (await import("../workspace/db/query.ts")).dbQuery,
  }),
];
