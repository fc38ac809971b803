import { closeSync, existsSync, fsyncSync, linkSync, mkdtempSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";

/** Gives `work` a path in a private folder inside `parent`, from where a rename can put the file in place whole. */
export const withDraft = async <T>(parent: string, work: (draft: string) => Promise<T>): Promise<T> => {
  const folder = mkdtempSync(join(parent, ".jouet-draft-"));
  try {
    const draft = join(folder, "store.db");
    closeSync(openSync(draft, "wx", 0o600));
    return await work(draft);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};

export const withDatabase = <T>(file: string, options: Database.Options, work: (db: Database.Database) => T): T => {
  const db = new Database(file, { fileMustExist: true, timeout: 10_000, ...options });
  try {
    return work(db);
  } finally {
    db.close();
  }
};

/** Copies a database as it was at one moment, without holding up its writers. Deleted rows are left behind. */
export const copyDatabase = (from: string, draft: string): void =>
  withDatabase(from, { readonly: true }, (db) => void db.prepare("VACUUM INTO ?").run(draft));

const flush = (path: string): void => {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
};

/** Makes a draft one file that needs no other beside it, checks it, and puts it on disk. */
export const seal = (draft: string): void => {
  withDatabase(draft, {}, (db) => {
    db.pragma("journal_mode = DELETE");
    if (db.pragma("integrity_check(1)", { simple: true }) !== "ok") throw new Error("the database is malformed");
  });
  flush(draft);
};

export const moveIntoPlace = (draft: string, file: string): void => {
  renameSync(draft, file);
  // Windows cannot open a folder.
  if (process.platform !== "win32") flush(dirname(file));
};

/** Puts a sealed draft in the store's place. The old store, which may be too damaged to open, lives on as `aside`. */
export const replaceDatabase = (file: string, draft: string, aside: string): void => {
  // Linked, not moved: after a crash in between, a service must not find no store and start an empty one.
  for (const ending of ["", "-wal"]) if (existsSync(file + ending)) linkSync(file + ending, aside + ending);
  // The old store's log would be applied to the new one.
  for (const ending of ["-wal", "-shm"]) rmSync(file + ending, { force: true });
  moveIntoPlace(draft, file);
};
