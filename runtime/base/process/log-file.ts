import { lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { JouetError, messageOf } from "../errors.ts";
import type { Host } from "../host.ts";

const KEEP_MS = 14 * 24 * 3600 * 1000;
/** Matches our own log files, since the user may share the directory with other programs. */
const OURS = /-\d+-\d+\.jouet\.\w+$/;

const createUnique = (stem: string, extension: string): string => {
  for (let count = 1; ; count++) {
    const path = `${stem}${count > 1 ? `-${count}` : ""}.jouet.${extension}`;
    try {
      writeFileSync(path, "", { flag: "wx", mode: 0o600 });
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
};

/** Deletes old logs. Age is measured from the newest file, since the host's clock may be a simulated one. */
const dropOldLogs = (newest: string): void => {
  const directory = dirname(newest);
  const oldestKept = lstatSync(newest).mtimeMs - KEEP_MS;
  for (const name of readdirSync(directory).filter((name) => OURS.test(name))) {
    const path = join(directory, name);
    try {
      if (lstatSync(path).mtimeMs < oldestKept) rmSync(path);
    } catch {
      // Another run dropped it first, or it is another user's.
    }
  }
};

/** A new empty file that only its owner can read. Undefined when the host keeps no logs. */
export const createLogPath = (
  { logDirectory, clock }: Pick<Host, "logDirectory" | "clock">,
  prefix: string,
  extension: string,
): string | undefined => {
  if (!logDirectory) return undefined;
  const name = `${prefix.replace(/[^\w-]+/g, "-").slice(0, 100)}-${Math.floor(clock.now())}-${process.pid}`;
  try {
    mkdirSync(logDirectory, { recursive: true, mode: 0o700 });
    const path = createUnique(resolve(logDirectory, name), extension.replace(/\W/g, ""));
    dropOldLogs(path);
    return path;
  } catch (error) {
    throw new JouetError("failed", `could not create a log in ${logDirectory}: ${messageOf(error)}`, {
      hint: "set JOUET_LOG_DIR to a directory that you can write",
    });
  }
};
