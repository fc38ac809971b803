// Moves rows between Postgres and an SQLite file. Both take longer than `Sql.write` may, so they have a connection of their own.
import Database from "better-sqlite3";
import pg from "pg";
import { columnsOf, ROWS_AT_ONCE, type Row, tablesOf } from "./backup-tables.ts";
import { assertKnownSchema } from "./migrations.ts";
import { configOf, ignoreErrors, SERVICES_LOCK } from "./postgres.ts";
import { explain, numbered } from "./postgres-statement.ts";
import { type Execute, placeholders, type StoreContext, valueRows } from "./sql.ts";
import { openSqlite } from "./sqlite.ts";

const connect = async (url: string): Promise<{ execute: Execute; close(): Promise<void> }> => {
  const client = new pg.Client({ ...configOf(url), query_timeout: 600_000 });
  ignoreErrors(client);
  await client.connect().catch(explain);
  return {
    execute: (text, ...values) => client.query(numbered(text), values).then(({ rows }) => rows, explain),
    close: () => client.end(),
  };
};

/** Keeps every service from starting until it is closed. Undefined if one is running. */
export const lockOutPostgres = async (url: string): Promise<{ close(): Promise<void> } | undefined> => {
  const connection = await connect(url);
  const [lock] = await connection.execute<{ taken: boolean }>(`SELECT pg_try_advisory_lock(${SERVICES_LOCK}) AS taken`);
  if (lock?.taken) return connection;
  await connection.close();
  return undefined;
};

/** Copies the store as it was at one moment into an empty file, at the schema version that it has. */
export const exportPostgres = async (url: string, draft: string, context: StoreContext): Promise<void> => {
  const { execute, close } = await connect(url);
  try {
    await execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    const [schema] = await execute<{ version: number }>("SELECT max(version) AS version FROM schema_versions");
    assertKnownSchema(schema?.version ?? 0, "the store");
    const copy = await openSqlite(draft, context, schema?.version);
    await copy
      .write(async (query) => {
        for (const table of await tablesOf(query)) {
          await execute(`DECLARE page NO SCROLL CURSOR FOR SELECT * FROM ${table}`);
          const fetchPage = (): Promise<Row[]> => execute(`FETCH ${ROWS_AT_ONCE} FROM page`);
          for (let rows = await fetchPage(); rows.length > 0; rows = await fetchPage()) {
            for (const row of rows) {
              const values = Object.values(row);
              await query(`INSERT INTO ${table} (${columnsOf(row)}) VALUES (${placeholders(values)})`, ...values);
            }
          }
          await execute("CLOSE page");
        }
      })
      .finally(copy.close);
  } finally {
    await close();
  }
};

const importTable = async (execute: Execute, source: Database.Database, table: string): Promise<void> => {
  let page: Row[] = [];
  const send = async (): Promise<void> => {
    const [first] = page;
    if (!first) return;
    const rows = valueRows(page, placeholders(Object.keys(first)));
    await execute(
      `INSERT INTO ${table} (${columnsOf(first)}) OVERRIDING SYSTEM VALUE VALUES ${rows}`,
      ...page.flatMap(Object.values),
    );
    page = [];
  };
  for (const row of source.prepare<[], Row>(`SELECT * FROM ${table}`).iterate())
    if (page.push(row) === ROWS_AT_ONCE) await send();
  await send();

  const serials = await execute<{ name: string }>(
    "SELECT attname AS name FROM pg_attribute WHERE attrelid = CAST(? AS regclass) AND attidentity <> ''",
    table,
  );
  for (const { name } of serials) {
    // A sequence is not rolled back with the transaction, so it only ever moves forward.
    await execute(
      `SELECT setval(serial, greatest(nextval(serial), (SELECT max(${name}) FROM ${table}))) FROM pg_get_serial_sequence(?, ?) AS serial`,
      table,
      name,
    );
  }
};

/** Replaces every row of the store with the draft's, in one transaction. Both must have this jouet's schema. */
export const importPostgres = async (url: string, draft: string): Promise<void> => {
  const { execute, close } = await connect(url);
  const source = new Database(draft, { readonly: true });
  try {
    const tables = await tablesOf(async <Found>(text: string) => source.prepare<[], Found>(text).all());
    await execute("BEGIN");
    await execute("SET LOCAL synchronous_commit = on");
    await execute(`TRUNCATE ${tables.join(", ")}`);
    for (const table of tables) await importTable(execute, source, table);
    await execute("COMMIT");
  } finally {
    source.close();
    await close();
  }
};
