import { join } from "node:path";
import { type Clock, systemClock } from "../../runtime/base/clock.ts";
import { findDirectories } from "../../runtime/base/directories.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { type Sql, type StoreContext, StoreFailure, withoutLocks } from "./sql.ts";

const UNBUILT_HINT =
  "it needs the optional package better-sqlite3: install jouet-action again with its install scripts allowed";

const opening = (place: string, store: Promise<Sql>): Promise<Sql> =>
  store.catch((error: unknown) => {
    if (error instanceof JouetError && !(error instanceof StoreFailure)) throw error;
    const why = error instanceof StoreFailure ? error.why : messageOf(error);
    if (why.includes("NODE_MODULE_VERSION")) {
      throw new JouetError("failed", "cannot open the store: better-sqlite3 was built for another version of Node", {
        hint: "go back to the Node that installed jouet-action, or install it again with this one",
      });
    }
    throw new JouetError("failed", `cannot open the store at ${place}: ${why.split("\n")[0]}`, {
      hint: /better[-_]sqlite3/.test(why) ? UNBUILT_HINT : undefined,
    });
  });

export type StorePlace = { kind: "postgres"; url: string } | { kind: "sqlite"; file: string };

/** Postgres if `JOUET_DATABASE_URL` is set, and otherwise SQLite in the state directory. */
export const findStore = (env: Env): StorePlace => {
  const url = env.JOUET_DATABASE_URL?.trim();
  if (!url) {
    const { state } = findDirectories(env);
    if (!state) throw new JouetError("precondition", "the store needs a place: set HOME or XDG_STATE_HOME");
    return { kind: "sqlite", file: join(state, "service.db") };
  }
  // In a URL that is miswritten, part of a password can pass for the host or the database, which errors name.
  if (!/^postgres(ql)?:\/\/[^/?#]*(\/[^#@]*)?$/.test(url)) {
    throw new JouetError("usage", "JOUET_DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE", {
      hint: "percent-encode any / ? # or @ in the password",
    });
  }
  return { kind: "postgres", url };
};

/** A name for the store that holds no password. */
export const nameOf = (place: StorePlace): string => (place.kind === "sqlite" ? place.file : "JOUET_DATABASE_URL");

const connect = async (place: StorePlace, context: StoreContext): Promise<Sql> =>
  place.kind === "sqlite"
    ? (await import("./sqlite.ts")).openSqlite(place.file, context)
    : (await import("./postgres.ts")).openPostgres(place.url, context);

const keepingLastFailure = (sql: Sql, context: StoreContext): Sql => {
  const keep = (error: unknown): never => {
    if (error instanceof StoreFailure) store.lastFailure = error;
    throw error;
  };
  const store: Sql = {
    ...sql,
    read: withoutLocks(context, (text, ...values) => sql.read(text, ...values).catch(keep)),
    write: (work) => sql.write(work).catch(keep),
  };
  return store;
};

/** Opens the store that `findStore` finds. `warn` is told once of each unreadable value that the store steps over. */
export const openStore = async (
  env: Env,
  clock: Clock = systemClock,
  warn: StoreContext["warn"] = (message) => process.emitWarning(message),
): Promise<Sql> => {
  const warned = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) warn(message);
    warned.add(message);
  };
  const context = { clock, warn: warnOnce };
  const place = findStore(env);
  return keepingLastFailure(await opening(nameOf(place), connect(place, context)), context);
};

export const withStore = async <T>(env: Env, work: (sql: Sql) => Promise<T>): Promise<T> => {
  const sql = await openStore(env);
  try {
    return await work(sql);
  } finally {
    await sql.close();
  }
};
