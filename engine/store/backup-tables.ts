import type { Execute, Value } from "./sql.ts";

export type Row = Record<string, Value>;

/**
 * The tables that a backup holds. They are read from an SQLite store's own schema, so a new table needs no mention here.
 * `schema_versions` is left out, since each side's migrations fill it.
 */
export const tablesOf = async (sqlite: Execute): Promise<string[]> => {
  const rows = await sqlite<{ name: string }>(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'schema_versions' ORDER BY rowid",
  );
  return rows.map(({ name }) => name);
};

/** How many rows are in memory at once. One can be a webhook of 25 MB. */
export const ROWS_AT_ONCE = 50;

export const columnsOf = (row: Row): string =>
  Object.keys(row)
    .map((name) => `"${name}"`)
    .join(", ");
