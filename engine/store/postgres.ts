import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { type Dialect, migrate } from "./migrations.ts";
import { groupCommit, type Query, type Sql, type StoreContext, StoreFailure, withContext } from "./sql.ts";

const DIALECT: Dialect = {
  serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
  bytes: "BYTEA",
  key: 'TEXT COLLATE "C"',
  functions: [
    `CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE
      AS 'SELECT CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)'`,
  ],
};

/** The keys of our advisory locks: "joue" in ASCII, and a number for each lock. */
const WRITER_LOCK = "1785689445, 1";
const SERVICES_LOCK = "1785689445, 2";
const CHANNEL = "jouet";

/**
 * Whatever the server's defaults: each statement sees what the last holder of the lock wrote, a commit is on disk,
 * and a service that freezes or is cut off with the lock in hand loses it long before the others' leases end.
 */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;
  SET LOCAL idle_in_transaction_session_timeout = '5s'; SELECT pg_advisory_xact_lock(${WRITER_LOCK})`;

const CONNECT_MS = 5000;
const QUERY_MS = 15_000;
const RECONNECT_MS = 1000;
/** Leases go by the database's clock. Schedules, delays and expiry go by each machine's. */
const MOST_SKEW_MS = 60_000;

/** Bad data, a broken constraint, bad SQL, or a value past a limit. Any other error is about the database. */
const STATEMENT_FAULT = /^(22|23|42(?!501)|54)/;

const { INT8, NUMERIC } = pg.types.builtins;

const configOf = (url: string): pg.PoolConfig => ({
  connectionString: url,
  application_name: "jouet",
  connectionTimeoutMillis: CONNECT_MS,
  query_timeout: QUERY_MS,
  keepAlive: true,
  keepAliveInitialDelayMillis: QUERY_MS,
  max: 8,
  types: { getTypeParser: (type) => (type === INT8 || type === NUMERIC ? Number : pg.types.getTypeParser(type)) },
});

/** Only the message is kept: pg's errors can hold the connection, and so its password. */
const explain = (error: unknown): never => {
  if (error instanceof pg.DatabaseError && STATEMENT_FAULT.test(error.code ?? "")) throw new Error(error.message);
  throw new StoreFailure(messageOf(error instanceof AggregateError ? error.errors[0] : error));
};

const numbered = (text: string): string => {
  let count = 0;
  return text.replaceAll("?", () => `$${++count}`);
};

const queriesOn = (connection: pg.Pool | pg.ClientBase, context: StoreContext): Query =>
  withContext(context, (text, ...values) => connection.query(numbered(text), values).then(({ rows }) => rows, explain));

const transactionsOn =
  (pool: pg.Pool, context: StoreContext): Sql["write"] =>
  async (work) => {
    const client = await pool.connect().catch(explain);
    const query = queriesOn(client, context);
    try {
      await query(BEGIN);
      const result = await work(query);
      // After a failed statement that `work` caught, Postgres answers a commit by rolling back.
      const { command } = await client.query("COMMIT").catch(explain);
      if (command !== "COMMIT") throw new Error("the transaction was rolled back");
      client.release();
      return result;
    } catch (error) {
      // Ending the connection rolls back, and needs no answer from a server that may be gone.
      client.release(true);
      throw error;
    }
  };

/** An `error` event with no listener would end the process. A broken connection fails its next query anyway. */
const ignoreErrors = (emitter: NodeJS.EventEmitter): void => void emitter.on("error", () => {});

/** Hears broadcasts and marks this process as a service, until `signal` aborts. Resolves when it first does. */
const subscribe = async (url: string, onMessage: (message: string) => void, signal: AbortSignal): Promise<void> => {
  const client = new pg.Client(configOf(url));
  const end = (): void => void client.end();
  ignoreErrors(client);
  signal.addEventListener("abort", end);
  client.on("notification", ({ payload = "" }) => onMessage(payload));
  client.once("end", () => {
    signal.removeEventListener("abort", end);
    sleep(RECONNECT_MS, undefined, { signal })
      .then(() => subscribe(url, onMessage, signal))
      .catch(() => {});
  });
  try {
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}; SELECT pg_advisory_lock_shared(${SERVICES_LOCK})`);
  } catch (error) {
    end();
    explain(error);
  }
};

const assertSameTime = async (read: Query): Promise<void> => {
  const [row] = await read<{ now: number }>("SELECT now_ms() AS now");
  const aheadMs = read.clock.now() - (row?.now ?? 0);
  if (Math.abs(aheadMs) <= MOST_SKEW_MS) return;
  throw new JouetError(
    "precondition",
    `this machine's clock is ${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? "ahead of" : "behind"} the database's`,
    { hint: `they may differ by ${MOST_SKEW_MS / 1000} s at most; set both by NTP` },
  );
};

export const openPostgres = async (url: string, context: StoreContext): Promise<Sql> => {
  const pool = new pg.Pool(configOf(url)).on("connect", ignoreErrors);
  ignoreErrors(pool);
  const read = queriesOn(pool, context);
  const closing = new AbortController();
  const sql: Sql = {
    clock: context.clock,
    read,
    write: groupCommit(transactionsOn(pool, context)),
    broadcast: (message) => void read("SELECT pg_notify(?, ?)", CHANNEL, message).catch(() => {}),
    async serve(onMessage) {
      await assertSameTime(read);
      await subscribe(url, onMessage, closing.signal);
      // A service that is not connected may still be running, so only its leases can say that it is gone.
      return { isAlone: false };
    },
    async hasService() {
      const held = await read(
        `SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE datname = current_database() AND locktype = 'advisory' AND (classid, objid) = (${SERVICES_LOCK})`,
      );
      return held.length > 0;
    },
    async close() {
      await sql.write(async () => {}).catch(() => {});
      closing.abort();
      await pool.end();
    },
  };
  await migrate(sql, DIALECT).catch(async (error: unknown) => {
    await pool.end();
    throw error;
  });
  return sql;
};
