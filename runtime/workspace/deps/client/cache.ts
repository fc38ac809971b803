import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { findDirectories } from "../../../base/directories.ts";
import { writePrivateFile } from "../../../base/fs/private-file.ts";
import type { Host } from "../../../base/host.ts";
import { once } from "../../../base/once.ts";
import { VERSION } from "../../../base/version.ts";

export const DAY_MS = 24 * 60 * 60 * 1000;

export type Cache = <T>(key: string, lifeMs: number, live: () => Promise<T>) => Promise<T>;

/** A cache that cannot be read or written only makes the command slower. */
const orNothing = async <T>(work: () => T | Promise<T>): Promise<T | undefined> => {
  try {
    return await work();
  } catch {
    return undefined;
  }
};

const removeStale = (folder: string, now: number): void => {
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    if (now - statSync(file).mtimeMs > DAY_MS) rmSync(file);
  }
};

/** Keeps answers on disk, except that something was not found. */
export const cacheOf = ({ env, clock }: Pick<Host, "env" | "clock">, refresh: boolean): Cache => {
  const { cache } = findDirectories(env);
  if (!cache) return (_key, _lifeMs, live) => live();
  const folder = join(cache, "deps");
  const tidy = once(() => orNothing(() => removeStale(folder, clock.now())));
  return async <T>(key: string, lifeMs: number, live: () => Promise<T>): Promise<T> => {
    const file = join(folder, `${createHash("sha256").update(`${VERSION} ${key}`).digest("hex")}.json`);
    const read = (): { at: number; value: T } => JSON.parse(readFileSync(file, "utf8"));
    const kept = refresh ? undefined : await orNothing(read);
    if (kept && kept.at <= clock.now() && clock.now() < kept.at + lifeMs) return kept.value;
    const value = await live();
    await tidy();
    if (value !== undefined) await orNothing(() => writePrivateFile(file, JSON.stringify({ at: clock.now(), value })));
    return value;
  };
};
