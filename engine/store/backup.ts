// A backup is an SQLite file, whichever database it is of. So it restores into either, and an old one migrates as a store does.
import { existsSync, lstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { copyDatabase, moveIntoPlace, seal, withDatabase, withDraft } from "./backup-files.ts";
import { assertKnownSchema } from "./migrations.ts";
import { nameOf, type StorePlace } from "./open.ts";
import { type Sql, type StoreContext, StoreFailure } from "./sql.ts";
import { openSqlite } from "./sqlite.ts";

const reasonOf = (error: unknown): string => (error instanceof StoreFailure ? error.why : messageOf(error));

/** A `catch` handler that says what was being done, unless the error says enough itself. */
export const failing =
  (doing: string, hint?: string) =>
  (error: unknown): never => {
    if (error instanceof JouetError && !(error instanceof StoreFailure)) throw error;
    throw new JouetError("failed", `cannot ${doing}: ${reasonOf(error)}`, { hint });
  };

const assertFree = (file: string): void => {
  if (lstatSync(file, { throwIfNoEntry: false }))
    throw new JouetError("precondition", `${file} exists already`, { hint: "give the backup a new name" });
};

/** SQLite keeps one number for its user in the file's header. In a backup it is the time, in minutes since 1970. */
const TIME_FIELD = "user_version";

/** Copies the store to a new file that only its owner can read. The store is neither changed nor upgraded. */
export const writeBackup = async (place: StorePlace, file: string, context: StoreContext): Promise<void> => {
  if (place.kind === "sqlite" && !existsSync(place.file))
    throw new JouetError("not_found", `there is no store at ${place.file}`, {
      hint: "run this as the service's user, with its variables",
    });
  if (!existsSync(dirname(file))) throw new JouetError("not_found", `there is no folder ${dirname(file)}`);
  assertFree(file);
  const minute = Math.floor(context.clock.now() / 60_000);
  await withDraft(dirname(file), async (draft) => {
    if (place.kind === "sqlite") copyDatabase(place.file, draft);
    else await (await import("./backup-postgres.ts")).exportPostgres(place.url, draft, context);
    withDatabase(draft, {}, (db) => db.pragma(`${TIME_FIELD} = ${minute}`));
    seal(draft);
    assertFree(file);
    moveIntoPlace(draft, file);
  }).catch(failing(`back up the store at ${nameOf(place)} to ${file}`));
};

export interface OpenBackup {
  sql: Sql;
  /** Undefined for a copy that was made in some other way. */
  madeAt: number | undefined;
}

const inspect = (file: string, draft: string): number | undefined => {
  copyDatabase(file, draft);
  seal(draft);
  return withDatabase(draft, {}, (db) => {
    const isStore =
      db.prepare("SELECT 1 FROM sqlite_master WHERE name IN ('schema_versions', 'runs')").all().length === 2;
    if (!isStore) throw new JouetError("precondition", `${file} is not a backup of a jouet store`);
    assertKnownSchema(Number(db.prepare("SELECT max(version) FROM schema_versions").pluck().get()), file);
    const minute = Number(db.pragma(TIME_FIELD, { simple: true }));
    db.pragma(`${TIME_FIELD} = 0`);
    return minute > 0 ? minute * 60_000 : undefined;
  });
};

/** Checks a backup, and opens a copy of it in `draft` at this jouet's schema. The backup itself is only read. */
export const openBackup = async (file: string, draft: string, context: StoreContext): Promise<OpenBackup> => {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new JouetError("not_found", `there is no file ${file}`);
  if (!stats.isFile()) throw new JouetError("precondition", `${file} is not a file`);
  try {
    const madeAt = inspect(file, draft);
    return { sql: await openSqlite(draft, context), madeAt };
  } catch (error) {
    const isDamaged = /malformed|not a database/.test(messageOf(error));
    if (!isDamaged) return failing(`read the backup ${file}`)(error);
    throw new JouetError("precondition", `${file} is damaged, cut short or not a backup: ${reasonOf(error)}`, {
      hint: "the store has not been changed; unpack the file if it is compressed, or try an earlier backup",
    });
  }
};
