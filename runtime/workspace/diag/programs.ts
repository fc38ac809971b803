import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Env, Host } from "../../base/host.ts";
import type { Witness } from "../ledger/ledger.ts";

export type DiagHost = Pick<Host, "workTree" | "env" | "signal" | "clock" | "logDirectory"> & {
  /** Set by an agent's hook, so that the ledger knows whose fix it was. */
  witness?: Witness;
};

export const TIME_LIMIT_MS = 600_000;

/** `directory` and those above it, closest first. */
export const upFrom = (directory: string): string[] =>
  directory === dirname(directory) ? [directory] : [directory, ...upFrom(dirname(directory))];

export const findOnPath = (program: string, env: Env): string | undefined =>
  (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((directory) => join(directory, process.platform === "win32" ? `${program}.exe` : program))
    .find(existsSync);

/** A file's name as a program's argument, which must not be taken for an option. */
export const asArgument = (file: string): string => (/^[-@]/.test(file) ? `./${file}` : file);

/** Undefined when the time ran out, by which time `run` has ended what it started. */
export const withinTime = async <T>(
  ms: number,
  signal: AbortSignal,
  run: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> => {
  const limit = AbortSignal.timeout(ms);
  try {
    return await run(AbortSignal.any([signal, limit]));
  } catch (error) {
    if (limit.aborted && !signal.aborted) return undefined;
    throw error;
  }
};
