import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { LedgerEntry } from "./entry.ts";
import { appendLine, dropOlder, readLines } from "./lines.ts";

const CURRENT = "ledger.jsonl";
const ROTATED = /^ledger-\d+\.jsonl$/;
const ROTATE_AT_BYTES = 4 * 1024 * 1024;
const KEEP_MS = 30 * 24 * 3600 * 1000;
const MOST_ROTATED_READ = 8;

const rotate = (directory: string, now: number): void => {
  const rotated = join(directory, `ledger-${Math.floor(now)}.jsonl`);
  // Another process rotated in this very millisecond.
  if (existsSync(rotated)) return;
  renameSync(join(directory, CURRENT), rotated);
  dropOlder(directory, ROTATED, now - KEEP_MS);
};

export const appendEntry = (state: string, entry: LedgerEntry, now: number): void => {
  const directory = join(state, "ledger");
  if (appendLine(join(directory, CURRENT), entry) >= ROTATE_AT_BYTES) rotate(directory, now);
};

/** Newest first, and on into the rotated files for as long as the caller asks. `holding` is as for `readLines`. */
export function* readEntries(state: string, holding = ""): Generator<LedgerEntry> {
  const directory = join(state, "ledger");
  const rotated = existsSync(directory) ? readdirSync(directory).filter((name) => ROTATED.test(name)) : [];
  for (const name of [CURRENT, ...rotated.sort().reverse().slice(0, MOST_ROTATED_READ)]) {
    for (const value of readLines(join(directory, name), holding)) {
      if (typeof value.ts === "number" && typeof value.event === "string") yield value as unknown as LedgerEntry;
    }
  }
}
