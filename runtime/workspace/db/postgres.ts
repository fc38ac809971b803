import { Client, type ClientConfig, DatabaseError } from "pg";
import Cursor from "pg-cursor";
import { JouetError, messageOf } from "../../base/errors.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import type { Host } from "../../base/host.ts";
import { parseExactly } from "../../base/text/exact-json.ts";
import { createRowCollector, type Database, type Rows, refusedWrite, type Statement, tooSlow } from "./database.ts";
import { type ConnectionSettings, describeAddress, hostsOf, isLocal } from "./postgres-address.ts";

const CONNECT_MS = 10_000;
const BATCH = 1000;

const exactNumber = (text: string): unknown =>
  String(Number(text)) === text.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "") &&
  text !== "NaN" &&
  Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER
    ? Number(text)
    : text;
const float = (text: string): unknown => (Number.isFinite(Number(text)) ? Number(text) : text);

/** By type OID. Every other type stays the text that Postgres gave. */
const READERS: Record<number, (text: string) => unknown> = {
  16: (text) => text === "t",
  17: (text) => `x'${text.slice(2)}'`,
  20: exactNumber,
  21: Number,
  23: Number,
  114: parseExactly,
  700: float,
  701: float,
  1700: exactNumber,
  3802: parseExactly,
};

const TYPES = { getTypeParser: (oid: number) => READERS[oid] ?? String } as ClientConfig["types"] & object;

/** Every field is given, since pg fills any gap from this process's own variables. */
const configOf = (address: ConnectionSettings): ClientConfig => {
  const [host = ""] = hostsOf(address);
  const { user = "postgres", password = "", port = "5432", dbname, sslmode = "prefer", sslrootcert } = address;
  const isSecure = /^(require|verify)/.test(sslmode) || (sslmode !== "disable" && !isLocal(host));
  const ca = sslrootcert && sslrootcert !== "system" ? readRegularFile(sslrootcert) : undefined;
  return {
    host,
    user,
    port: Number.parseInt(port, 10),
    database: dbname || user,
    password: () => password,
    ssl: isSecure && { ca, rejectUnauthorized: true },
    options: address.options ?? "-c bytea_output=hex",
    application_name: "jouet",
    connectionTimeoutMillis: CONNECT_MS,
  };
};

const connect = async (address: ConnectionSettings): Promise<Client> => {
  const client = new Client(configOf(address));
  // The error also rejects the query under way, which reports it.
  client.on("error", () => {});
  try {
    await client.connect();
    return client;
  } catch (error) {
    throw new JouetError(
      "remote",
      `cannot connect to ${describeAddress(address)}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`,
    );
  }
};

/** A cursor goes by the extended protocol, in which the server takes one statement and no more. */
const run = async (client: Client, statement: Statement): Promise<Rows> => {
  const cursor = client.query(new Cursor<unknown[]>(statement.sql, [], { rowMode: "array", types: TYPES }));
  const { found, add } = createRowCollector(statement, (value) => value);
  let columns: string[] = [];
  for (let wantsMore = true; wantsMore; ) {
    const rows = await new Promise<unknown[][]>((resolve, reject) =>
      cursor.read(BATCH, (error, batch, result) => {
        if (result?.fields.length) columns = result.fields.map(({ name }) => name);
        return error ? reject(error) : resolve(batch);
      }),
    );
    wantsMore = rows.every(add) && rows.length === BATCH;
  }
  await cursor.close();
  return { columns, ...found };
};

const runAll = async (client: Client, statements: Statement[]): Promise<Rows[]> => {
  const results: Rows[] = [];
  for (const statement of statements) results.push(await run(client, statement));
  // EXPLAIN ANALYZE can make a table even here. It is never committed, and must not look as if it had worked.
  const { rows } = await client.query("SELECT pg_catalog.txid_current_if_assigned() AS id");
  if (rows[0].id !== null) throw refusedWrite("this one wrote, and was rolled back");
  return results;
};

const failureOf = (error: unknown, timeoutMs: number): JouetError => {
  if (error instanceof JouetError) return error;
  if (!(error instanceof DatabaseError))
    return new JouetError("remote", `the connection to Postgres broke: ${messageOf(error)}`);
  if (error.code === "57014") return tooSlow(timeoutMs);
  const isWrite = ["25006", "25001"].includes(error.code ?? "") || /multiple commands/.test(error.message);
  return isWrite
    ? refusedWrite(error.message)
    : new JouetError("failed", `Postgres: ${error.message}`, { hint: error.hint });
};

/** Ends the query on the server, which would not notice that the client has left until it has something to send. */
const endBackend = async (address: ConnectionSettings, pid: number): Promise<void> => {
  const other = await connect(address);
  await other.query("SELECT pg_catalog.pg_terminate_backend($1)", [pid]).finally(() => other.end());
};

export const postgresAt = (address: ConnectionSettings, { signal }: Pick<Host, "signal">): Database => ({
  kind: "postgres",
  name: describeAddress(address),
  async read(statements, timeoutMs) {
    const client = await connect(address);
    // Named, and used below, because Node collects a timeout that only `any` holds, which then never fires.
    const late = AbortSignal.timeout(timeoutMs);
    const stop = AbortSignal.any([signal, late]);
    const stopped = new Promise<never>((_, reject) => stop.addEventListener("abort", () => reject(tooSlow(timeoutMs))));
    let pid: number | undefined;
    const work = async (): Promise<Rows[]> => {
      await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = ${timeoutMs}`);
      // Once a query has taken the snapshot, nothing can make the transaction writable.
      pid = (await client.query("SELECT pg_catalog.pg_backend_pid() AS pid")).rows[0].pid;
      return runAll(client, statements);
    };
    try {
      signal.throwIfAborted();
      return await Promise.race([work(), stopped]);
    } catch (error) {
      if ((late.aborted || signal.aborted) && pid) await endBackend(address, pid).catch(() => {});
      signal.throwIfAborted();
      throw failureOf(error, timeoutMs);
    } finally {
      stopped.catch(() => {});
      // Nothing is ever committed: the transaction ends with the connection.
      void client.end().catch(() => {});
    }
  },
});
