import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { JouetError } from "../../runtime/base/errors.ts";
import { type Dialect, migrate } from "./migrations.ts";
import { explain, numbered } from "./postgres-statement.ts";
import { writesOn } from "./postgres-writes.ts";
import { type Query, type Sql, type StoreContext, withoutLocks, withoutRowLocks } from "./sql.ts";

const DIALECT: Dialect = {
  serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
  bytes: "BYTEA",
  key: 'TEXT COLLATE "C"',
  functions: [
    `CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE
      AS 'SELECT CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)'`,
  ],
};

/** The key of the advisory lock that every service shares: "joue" in ASCII, and a number. */
export const SERVICES_LOCK = "1785689445, 2";
const CHANNEL = "jouet";

const CONNECT_MS = 5000;
const QUERY_MS = 15_000;
const RECONNECT_MS = 1000;
/** Leases go by the database's clock. Schedules, delays and expiry go by each machine's. */
const MOST_SKEW_MS = 60_000;

const { INT8, NUMERIC } = pg.types.builtins;

export const configOf = (url: string): pg.PoolConfig => ({
  connectionString: url,
  application_name: "jouet",
  connectionTimeoutMillis: CONNECT_MS,
  query_timeout: QUERY_MS,
  keepAlive: true,
  keepAliveInitialDelayMillis: QUERY_MS,
  max: 8,
  // A statement is sent without waiting for the answer to the one before.
  pipeline: true,
  types: { getTypeParser: (type) => (type === INT8 || type === NUMERIC ? Number : pg.types.getTypeParser(type)) },
});

const readsOn = (pool: pg.Pool, context: StoreContext): Query =>
  withoutLocks(context, (text, ...values) =>
    pool.query(numbered(withoutRowLocks(text)), values).then(({ rows }) => rows, explain),
  );

/** An `error` event with no listener would end the process. A broken connection fails its next query anyway. */
export const ignoreErrors = (emitter: NodeJS.EventEmitter): void => void emitter.on("error", () => {});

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
  const read = readsOn(pool, context);
  const closing = new AbortController();
  const sql: Sql = {
    clock: context.clock,
    read,
    ...writesOn(pool, context),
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
      await sql.settled();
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
