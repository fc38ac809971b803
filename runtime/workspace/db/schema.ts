import type { CallerHost } from "../../base/capabilities.ts";
import { nonEmpty } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { nearest } from "../../base/text/nearest.ts";
import { plural } from "../../base/text/words.ts";
import { type CatalogTable, type ForeignKey, readTables } from "./catalog.ts";
import type { Database } from "./database.ts";
import { type DatabaseArgs, findDatabase } from "./find.ts";
import { countWithinBudget } from "./query.ts";

/** @luau */
interface DbSchema {
  database: string;
  kind: Database["kind"];
  source: string;
  tables: TableView[];
  omitted_tables?: string[];
  budget?: number;
}

/** @luau DbColumn */
interface ColumnView {
  name: string;
  type: string;
  not_null: true | undefined;
  default: string | undefined;
  primary_key: true | undefined;
  references: string | undefined;
}

/** @luau DbTable */
interface TableView extends Pick<CatalogTable, "name" | "kind"> {
  columns: ColumnView[];
  primary_key: string[] | undefined;
  foreign_keys: { columns: string[]; references: string }[] | undefined;
  indexes: CatalogTable["indexes"] | undefined;
  referenced_by?: string[] | undefined;
  rows?: number | undefined;
  rows_estimate?: number | undefined;
}

const COUNT_MS = 500;

const targetOf = ({ table, theirs }: ForeignKey): string => `${table}(${theirs.join(", ")})`;

/** A table as the result shows it. A key of one column is shown on that column. */
const viewOf = ({ name, kind, columns, foreignKeys, indexes }: CatalogTable): TableView => {
  const primary = columns.filter(({ keyPlace }) => keyPlace > 0).sort((a, b) => a.keyPlace - b.keyPlace);
  const keys = [...foreignKeys.values()];
  return {
    name,
    kind,
    columns: columns.map((column) => ({
      name: column.name,
      type: column.type,
      not_null: column.notNull || undefined,
      default: column.default,
      primary_key: (primary.length === 1 && column.keyPlace > 0) || undefined,
      references:
        keys
          .filter((key) => key.columns.length === 1 && key.columns[0] === column.name)
          .map(targetOf)
          .join(", ") || undefined,
    })),
    primary_key: primary.length > 1 ? primary.map((column) => column.name) : undefined,
    foreign_keys: nonEmpty(
      keys.filter((key) => key.columns.length > 1).map((key) => ({ columns: key.columns, references: targetOf(key) })),
    ),
    indexes: nonEmpty(indexes),
  };
};

const columnText = (column: ColumnView): string =>
  [
    column.name,
    column.type,
    column.primary_key && "primary key",
    column.not_null && "not null",
    column.default && `default ${column.default}`,
    column.references && `-> ${column.references}`,
  ]
    .filter(Boolean)
    .join(" ");

const tableText = (table: TableView): string => {
  const { name, kind, rows, rows_estimate, primary_key, foreign_keys = [], indexes = [], referenced_by = [] } = table;
  const size =
    rows === undefined ? rows_estimate !== undefined && `about ${plural(rows_estimate, "row")}` : plural(rows, "row");
  const lines = [
    ...table.columns.map(columnText),
    ...(primary_key ? [`primary key (${primary_key.join(", ")})`] : []),
    ...foreign_keys.map(({ columns, references }) => `(${columns.join(", ")}) -> ${references}`),
    ...indexes.map((index) => `${index.unique ? "unique " : ""}index ${index.name} (${index.on})`),
    ...referenced_by.map((source) => `<- ${source}`),
  ];
  return [`${kind} ${name}${size ? `, ${size}` : ""}`, ...lines].join("\n  ");
};

const oneTable = async (database: Database, tables: CatalogTable[], given: string): Promise<TableView> => {
  const name = given.replace(/^(public|main)\./, "");
  const table =
    tables.find((one) => one.name === name) ?? tables.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (!table) {
    const [near] = nearest(
      name,
      tables.map((one) => one.name),
      1,
    );
    throw new JouetError("not_found", `no table ${given} in ${database.name}`, {
      hint: near && `did you mean ${near}?`,
    });
  }
  const counted = await database
    .read([{ sql: `SELECT count(*) FROM ${table.quoted}`, limit: 1, width: 0 }], COUNT_MS)
    .catch((error: unknown) => {
      if (!(error instanceof JouetError) || error.fatal) throw error;
    });
  const rows = counted?.[0]?.rows[0]?.[0] as number | undefined;
  const sources = tables.flatMap((other) =>
    [...other.foreignKeys.values()].flatMap((key) =>
      key.table === table.name ? `${other.name}(${key.columns.join(", ")})` : [],
    ),
  );
  return {
    ...viewOf(table),
    referenced_by: nonEmpty(sources),
    rows,
    rows_estimate: rows === undefined ? table.estimate : undefined,
  };
};

/** `jouet db schema`. */
export const dbSchema = async (
  args: DatabaseArgs & { table: string | undefined; budget: number },
  context: CallerHost,
): Promise<Outcome<DbSchema>> => {
  const { database, source } = await findDatabase(args, context);
  const tables = await readTables(database, (line) => context.output.note(line));
  const views = args.table === undefined ? tables.map(viewOf) : [await oneTable(database, tables, args.table)];
  const texts = views.map(tableText);
  const count = countWithinBudget(
    texts.map((text) => Buffer.byteLength(text) + 1),
    args.budget,
  );
  const omitted = nonEmpty(views.slice(count).map(({ name }) => name));
  return {
    exitCode: 0,
    json: {
      database: database.name,
      kind: database.kind,
      source,
      tables: views.slice(0, count),
      omitted_tables: omitted,
      budget: omitted && args.budget,
    },
    text: [
      `${database.name}: ${plural(tables.length, "table")}`,
      ...texts.slice(0, count),
      ...(omitted ? [`past --budget: ${omitted.join(", ")}`] : []),
    ].join("\n"),
  };
};
