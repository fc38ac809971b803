import { JouetError } from "../../base/errors.ts";
import type { Database, Rows } from "./database.ts";

/** Three queries that give the same columns on either database. */
interface Catalog {
  /** table, kind, column, type, not null, default, place in the primary key, estimated rows, the table as SQL names it */
  columns: string;
  /** table, the key's ID, column, the table and the column that it refers to */
  foreignKeys: string;
  /** table, name, what it is on, whether it is unique */
  indexes: string;
}

const OWN = "t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite\\_%' ESCAPE '\\'";

const sqliteCatalog = (which: string): Catalog => ({
  columns: `SELECT t.name, t.type, c.name, c.type, c."notnull", c.dflt_value, c.pk, NULL, '"' || replace(t.name, '"', '""') || '"'
    FROM sqlite_master t, pragma_table_xinfo(t.name) c WHERE ${which} AND c.hidden <> 1 ORDER BY t.name, c.cid`,
  // A key that names no column refers to the primary key.
  foreignKeys: `SELECT t.name, k.id, k."from", k."table", coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
    FROM sqlite_master t, pragma_foreign_key_list(t.name) k WHERE ${which} ORDER BY t.name, k.id, k.seq`,
  indexes: `SELECT t.name, i.name, (SELECT group_concat(coalesce(name, '<expression>'), ', ') FROM pragma_index_info(i.name)), i."unique"
    FROM sqlite_master t, pragma_index_list(t.name) i WHERE ${which} AND i.origin <> 'pk' ORDER BY t.name, i.name`,
});

const TABLES = `WITH t AS (
  SELECT c.oid, c.relkind, c.reltuples, CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || c.relname AS name,
    format('%I.%I', n.nspname, c.relname) AS quoted
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND n.nspname !~ '^pg_|^information_schema$')`;

const POSTGRES: Catalog = {
  columns: `${TABLES}
    SELECT t.name, CASE t.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END,
      a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull, pg_get_expr(d.adbin, d.adrelid), array_position(p.conkey, a.attnum),
      nullif(t.reltuples, -1)::bigint, t.quoted
    FROM t JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
      LEFT JOIN pg_attrdef d ON d.adrelid = t.oid AND d.adnum = a.attnum
      LEFT JOIN pg_constraint p ON p.conrelid = t.oid AND p.contype = 'p'
    ORDER BY t.name, a.attnum`,
  foreignKeys: `${TABLES}
    SELECT t.name, k.conname, own.attname, target.name, theirs.attname
    FROM pg_constraint k JOIN t ON t.oid = k.conrelid JOIN t target ON target.oid = k.confrelid
      CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair (own, theirs, place)
      JOIN pg_attribute own ON own.attrelid = k.conrelid AND own.attnum = pair.own
      JOIN pg_attribute theirs ON theirs.attrelid = k.confrelid AND theirs.attnum = pair.theirs
    WHERE k.contype = 'f' ORDER BY t.name, k.conname, pair.place`,
  indexes: `${TABLES}
    SELECT t.name, c.relname,
      (SELECT string_agg(pg_get_indexdef(i.indexrelid, n, true), ', ' ORDER BY n) FROM generate_series(1, i.indnkeyatts) n), i.indisunique
    FROM pg_index i JOIN t ON t.oid = i.indrelid JOIN pg_class c ON c.oid = i.indexrelid WHERE NOT i.indisprimary ORDER BY t.name, c.relname`,
};

export interface Column {
  name: string;
  type: string;
  notNull: boolean;
  default: string | undefined;
  keyPlace: number;
}

export interface ForeignKey {
  columns: string[];
  table: string;
  theirs: string[];
}

export interface CatalogTable {
  name: string;
  kind: string;
  quoted: string;
  estimate: number | undefined;
  columns: Column[];
  foreignKeys: Map<unknown, ForeignKey>;
  indexes: { name: string; on: string; unique: true | undefined }[];
}

const TIMEOUT_MS = 30_000;

const readCatalog = (database: Database, catalog: Catalog): Promise<Rows[]> =>
  database.read(
    Object.values(catalog).map((sql) => ({ sql, limit: 1_000_000, width: 0 })),
    TIMEOUT_MS,
  );

/** One view or virtual table that needs its application's extensions fails the query for all. */
const readSqlite = (database: Database, note: (line: string) => void): Promise<Rows[]> =>
  readCatalog(database, sqliteCatalog(OWN)).catch(async (error: unknown) => {
    if (!(error instanceof JouetError) || error.code !== "failed") throw error;
    const stored = await readCatalog(database, sqliteCatalog(`${OWN} AND t.rootpage > 0`));
    note(`views and virtual tables are left out, as one cannot be read (${error.message})`);
    return stored;
  });

export const readTables = async (database: Database, note: (line: string) => void): Promise<CatalogTable[]> => {
  const found = await (database.kind === "sqlite" ? readSqlite(database, note) : readCatalog(database, POSTGRES));
  const [columns = [], keys = [], indexes = []] = found.map(({ rows }) => rows as string[][]);

  const tables = new Map<unknown, CatalogTable>();
  for (const [
    name = "",
    kind = "",
    column = "",
    type = "",
    notNull,
    given,
    keyPlace,
    estimate,
    quoted = "",
  ] of columns) {
    const table: CatalogTable = tables.get(name) ?? {
      name,
      kind,
      quoted,
      estimate: estimate === null ? undefined : Number(estimate),
      columns: [],
      foreignKeys: new Map(),
      indexes: [],
    };
    table.columns.push({
      name: column,
      type,
      notNull: Boolean(notNull),
      default: given ?? undefined,
      keyPlace: Number(keyPlace),
    });
    tables.set(name, table);
  }
  for (const [name, id, column = "", table = "", theirs = ""] of keys) {
    const own = tables.get(name)?.foreignKeys;
    const key = own?.get(id) ?? { columns: [], table, theirs: [] };
    own?.set(id, { table, columns: [...key.columns, column], theirs: [...key.theirs, theirs] });
  }
  for (const [table, name = "", on = "", unique] of indexes)
    tables.get(table)?.indexes.push({ name, on, unique: unique ? true : undefined });
  return [...tables.values()];
};
