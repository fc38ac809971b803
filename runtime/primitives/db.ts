import type { Params } from "../usage/params.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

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
    ...readsWith("db.read"),
    args: { table: { type: "string", help: "Only this table, with its row count and what refers to it" } },
    flags: { ...DATABASE, ...BUDGET },
    load: async () => (await import("../workspace/db/schema.ts")).dbSchema,
  }),
  declareCommand({
    name: "jouet.db.query",
    about: "Run one query that only reads",
    ...readsWith("db.read"),
    args: { sql: { type: "string", required: true, help: "The statement" } },
    flags: {
      ...DATABASE,
      limit: { type: "integer", default: "50", help: "How many rows to show" },
      width: { type: "integer", default: "80", help: "How many characters of a value to show; 0 shows all" },
      ...BUDGET,
      timeout: { type: "duration", default: "30s", help: "When to stop the query" },
    },
    load: async () => (await import("../workspace/db/query.ts")).dbQuery,
  }),
];
