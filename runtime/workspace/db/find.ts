import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CallerHost } from "../../base/capabilities.ts";
import { JouetError } from "../../base/errors.ts";
import { realPathInside } from "../../base/fs/paths.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { workTreeOf } from "../../base/host.ts";
import { capture, complaintOf } from "../../base/process/capture.ts";
import type { Database } from "./database.ts";
import { type ConnectionSettings, hostsOf, isLocal, isPostgresUrl, parseAddress } from "./postgres-address.ts";
import { sqliteAt } from "./sqlite.ts";

export interface DatabaseArgs {
  url: string | undefined;
  remote: boolean;
}

export interface FoundDatabase {
  database: Database;
  source: "flag" | "env" | "fnox";
}

const askFnox = async (context: CallerHost): Promise<string | undefined> => {
  const { workTree, env, signal } = context;
  const declares = (file: string): boolean =>
    /^\s*(\[.*\.)?"?DATABASE_URL\b/m.test(readRegularFile(join(workTree?.root ?? "", file))?.toString() ?? "");
  if (!workTree || !["fnox.toml", ".fnox.toml", "fnox.local.toml"].some(declares)) return undefined;
  // fnox runs providers that the project names, so the work tree must be trusted.
  await workTree.assertRunnable?.();
  const ended = await capture("fnox", ["get", "DATABASE_URL"], { cwd: workTree.root, env, signal });
  if (ended.exitCode === 0) return ended.stdout.trim();
  throw new JouetError("precondition", `fnox gave no DATABASE_URL: ${complaintOf(ended)}`);
};

/** Fills gaps from libpq's variables. PGPASSWORD is only sent to the server that the user's own settings name. */
const withDefaults = (
  given: ConnectionSettings,
  { env, caller }: CallerHost,
  source: FoundDatabase["source"],
): ConnectionSettings => {
  const isUsers = !caller || source !== "flag" || !(given.host || given.hostaddr || given.port);
  const defaults = {
    user: env.PGUSER ?? env.USER,
    dbname: env.PGDATABASE,
    ...(isUsers && { host: env.PGHOST, port: env.PGPORT, password: env.PGPASSWORD }),
  };
  return { ...defaults, ...given };
};

const openPostgres = async (
  text: string,
  remote: boolean,
  context: CallerHost,
  source: FoundDatabase["source"],
): Promise<Database> => {
  const address = withDefaults(parseAddress(text), context, source);
  const far = hostsOf(address).find((host) => !isLocal(host));
  if (far && !remote)
    throw new JouetError("precondition", `${far} is not this machine`, { hint: "pass --remote to read from it" });
  return (await import("./postgres.ts")).postgresAt(address, context);
};

const openSqlite = (text: string, context: CallerHost, source: FoundDatabase["source"]): Database => {
  const [, spelled] = text.match(/^(?:sqlite3?|file):(?:\/\/)?([^?]*)/i) ?? [];
  const [scheme] = spelled === undefined ? (text.match(/^[a-z][a-z\d+.-]+(?=:\/\/)/i) ?? []) : [];
  const given = spelled ?? text;
  if (scheme) throw new JouetError("usage", `only SQLite and Postgres can be read, not ${scheme}`);
  if (given === "" || given.includes(":memory:"))
    throw new JouetError("usage", "a database in memory is another program's, and cannot be read");
  const { root, cwd } = workTreeOf(context);
  const path =
    context.caller && source === "flag"
      ? realPathInside(root, resolve(cwd, given), given, "read")
      : resolve(cwd, given);
  if (existsSync(path)) return sqliteAt(path, context);
  // Another driver's address may hold a password, so it is never quoted.
  if (/:.*@|:\/\/|=/.test(given))
    throw new JouetError("usage", "the address is neither a postgres:// URL nor the path of a SQLite file");
  throw new JouetError("not_found", `no SQLite file at ${path}`);
};

/** The database that `url` names, else the one in DATABASE_URL, else the project's in fnox. No `.env` file is read. */
export const findDatabase = async ({ url, remote }: DatabaseArgs, context: CallerHost): Promise<FoundDatabase> => {
  const source = url !== undefined ? "flag" : context.env.DATABASE_URL ? "env" : "fnox";
  const text = (url ?? (context.env.DATABASE_URL || (await askFnox(context))))?.trim();
  if (text === undefined)
    throw new JouetError("precondition", "no database is named", { hint: "pass --url, or set DATABASE_URL" });
  const isPairs = /^\w+\s*=/.test(text) && !existsSync(resolve(context.workTree?.cwd ?? "/", text));
  const database =
    isPostgresUrl(text) || isPairs
      ? await openPostgres(text, remote, context, source)
      : openSqlite(text, context, source);
  return { database, source };
};
