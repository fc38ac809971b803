import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { JouetError } from "../../runtime/base/errors.ts";
import { groupCommit, type Write } from "./group-commit.ts";
import { migrate } from "./migrations.ts";
import { type Execute, type Sql, type StoreContext, StoreFailure, withoutLocks, withoutRowLocks } from "./sql.ts";

const TYPES = { serial: "INTEGER PRIMARY KEY AUTOINCREMENT", bytes: "BLOB", key: "TEXT", functions: [] };

const STORE_FAULT = /^SQLITE_(FULL|IOERR|BUSY|NOMEM|READONLY|CANTOPEN|CORRUPT|NOTADB|PROTOCOL)/;

/**
 * Copying the write-ahead log into the database stops everything for tens of milliseconds. So once this many writes
 * are in the log, it is done in the next lull. SQLite does it by itself only when the log has reached 125 MiB.
 */
const CHECKPOINT = { afterWrites: 200, lullMs: 100 };

/** Gives a function to call with the number of writes in each commit. */
const checkpointInLulls = (db: Database.Database): ((writes: number) => void) => {
  let unmoved = 0;
  let timer: NodeJS.Timeout | undefined;
  const checkpoint = (): void => {
    try {
      db.pragma("wal_checkpoint(PASSIVE)");
      unmoved = 0;
    } catch {
      // The log keeps what could not be copied, and a fault of the disk fails a write too.
    }
  };
  return (writes) => {
    unmoved += writes;
    clearTimeout(timer);
    if (unmoved >= CHECKPOINT.afterWrites) timer = setTimeout(checkpoint, CHECKPOINT.lullMs).unref();
  };
};

/** The system lets go of this lock when its process ends, however that happens. */
export const tryLock = (path: string, waitMs: number): Database.Database | undefined => {
  const lock = new Database(`${path}.lock`, { timeout: waitMs });
  try {
    return lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
};

const queriesOn = (db: Database.Database): Execute => {
  const prepared = new Map<string, Database.Statement>();
  return async <Row>(text: string, ...values: unknown[]) => {
    try {
      let statement = prepared.get(text);
      if (!statement) {
        statement = db.prepare(withoutRowLocks(text));
        prepared.set(text, statement);
      }
      if (statement.reader) return statement.all(values) as Row[];
      statement.run(values);
      return [];
    } catch (error) {
      throw error instanceof Database.SqliteError && STORE_FAULT.test(error.code)
        ? new StoreFailure(error.message)
        : error;
    }
  };
};

/** `schema` is for a backup, which has the version of the store that it copies. */
export const openSqlite = async (path: string, context: StoreContext, schema?: number): Promise<Sql> => {
  // Payloads and output of private repositories are kept here. SQLite gives its other files the same mode.
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  closeSync(openSync(path, "a", 0o600));
  const db = new Database(path, { timeout: 10_000 });
  db.exec(
    "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 16000",
  );
  // Called once for each statement, so that an index can serve a comparison with it.
  db.function("now_ms", { deterministic: true }, () => context.clock.now());
  const query = withoutLocks(context, queriesOn(db));

  const noteCommit = checkpointInLulls(db);
  let transacting: Promise<unknown> | undefined;
  const transaction = async (writes: Write[]): Promise<Write[]> => {
    await query("BEGIN IMMEDIATE");
    try {
      const results: unknown[] = [];
      for (const { work } of writes) results.push(await work(query));
      await query("COMMIT");
      noteCommit(writes.length);
      for (const [at, { resolve }] of writes.entries()) resolve(results[at]);
      return [];
    } catch (error) {
      if (db.inTransaction) await query("ROLLBACK");
      throw error;
    }
  };

  let lock: Database.Database | undefined;
  const sql: Sql = {
    clock: context.clock,
    file: path,
    // There is one connection, and a read must not see what may yet be rolled back.
    read: withoutLocks(
      context,
      (text, ...values) => transacting?.then(() => sql.read(text, ...values)) ?? query(text, ...values),
    ),
    ...groupCommit((writes) => {
      const result = transaction(writes);
      transacting = result.catch(() => {}).then(() => (transacting = undefined));
      return result;
    }),
    async serve() {
      // A command that only looks whether there is a service holds the lock for a moment.
      const taken = tryLock(path, 500);
      if (!taken)
        throw new JouetError("precondition", `another service is running on ${path}`, {
          hint: "several services need JOUET_DATABASE_URL",
        });
      lock = taken;
      return { isAlone: true };
    },
    hasService: async () => tryLock(path, 50)?.close() === undefined,
    async close() {
      await sql.settled();
      db.close();
      lock?.close();
    },
  };
  await migrate(sql, TYPES, schema).catch((error: unknown) => {
    db.close();
    throw error;
  });
  return sql;
};
