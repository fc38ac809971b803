import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Worker } from "node:worker_threads";

/** A connection of its own sees what is on disk, where the service's may have the page in its cache. */
const CHECK = `
const { parentPort, workerData: { driver, file } } = require("node:worker_threads");
let db;
try {
  db = new (require(driver))(file, { readonly: true, timeout: 10000 });
  parentPort.postMessage(db.pragma("integrity_check(1)", { simple: true }) === "ok");
} catch (error) {
  if (!/^SQLITE_(CORRUPT|NOTADB)/.test(error.code)) throw error;
  parentPort.postMessage(false);
} finally {
  db?.close();
}`;

/** Whether every page and index of an SQLite file is sound. That takes seconds for a large one, so a thread does it. */
export const isIntact = async (file: string): Promise<boolean> => {
  const driver = createRequire(join(import.meta.dirname, "/")).resolve("better-sqlite3");
  const [isSound] = await once(
    new Worker(CHECK, { eval: true, execArgv: [], workerData: { driver, file } }),
    "message",
  );
  return isSound;
};
