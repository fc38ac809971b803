import { existsSync, lstatSync, readdirSync, readlinkSync, rmdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { followLinks } from "../../runtime/base/fs/paths.ts";
import { readRegularFile } from "../../runtime/base/fs/regular-file.ts";
import type { Bytes } from "../../runtime/workspace/edit/bytes.ts";
import { rewriteFile } from "../../runtime/workspace/edit/rewrite.ts";
import { hookNameOf } from "./handlers.ts";
import { keepReceipt, type Receipt, readReceipt } from "./receipt.ts";
import { ClaudeSettings } from "./settings.ts";

/** What is to become of one file. Undefined bytes mean that there is no file. */
export interface Change {
  path: string;
  before: Bytes | undefined;
  after: Bytes | undefined;
  receipt: Receipt | undefined;
  /** The file may hold credentials, so it is made for its owner alone and never shown. */
  isPrivate?: boolean;
  /** Why the file is left as it is, where the user would not expect that. */
  note?: string;
}

export const NO_SETTINGS = "{}\n";
const BLANK = /^(\xef\xbb\xbf)?[ \t\r\n]*$/;

/** The file that a path leads to, also through a link whose target does not exist yet, as dotfiles managers leave. */
export const targetOf = (path: string): string => {
  const real = followLinks(path);
  const isDangling = !existsSync(real) && lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isDangling ? followLinks(resolve(dirname(real), readlinkSync(real))) : real;
};

export const read = (path: string): Bytes | undefined => readRegularFile(path)?.toString("latin1");

export const isBlank = (bytes: Bytes | undefined): boolean => BLANK.test(bytes ?? "");

const missingAbove = (path: string): number => (existsSync(dirname(path)) ? 0 : 1 + missingAbove(dirname(path)));

/** What to remember of a file that holds nothing yet. */
export const blankReceipt = (path: string, before: Bytes | undefined): Partial<Receipt> =>
  isBlank(before) ? { blank: before ?? null, madeDirectories: missingAbove(targetOf(path)) } : {};

/** If uninstalling empties a JSON file, this gives what the file was before setup: blank, or absent. */
export const orBlank = (bytes: Bytes, receipt: Receipt | undefined): Bytes | undefined =>
  receipt?.blank !== undefined && /^\{\s*\}\s*$/.test(bytes) ? (receipt.blank ?? undefined) : bytes;

const settingsIn = (bytes: Bytes | undefined, path: string, receipt?: Receipt): ClaudeSettings =>
  new ClaudeSettings(bytes === undefined || isBlank(bytes) ? NO_SETTINGS : bytes, path, receipt?.empties);

export const readSettings = (path: string): ClaudeSettings => settingsIn(read(path), path);

export const planInstall = (path: string): Change => {
  const before = read(path);
  // A receipt is stale if the hooks are gone: it describes an earlier version of the file.
  const isInstalled = settingsIn(before, path).handlers.some(({ handler }) => hookNameOf(handler));
  const earlier = isInstalled ? readReceipt(targetOf(path)) : undefined;
  const settings = settingsIn(before, path, earlier);
  settings.install();
  const first = blankReceipt(path, before);
  return { path, before, after: settings.bytes, receipt: { ...earlier, ...first, empties: settings.empties } };
};

export const planUninstall = (path: string): Change => {
  const before = read(path);
  const receipt = readReceipt(targetOf(path));
  const settings = settingsIn(before, path, receipt);
  const installed = settings.bytes;
  settings.uninstall();
  if (settings.bytes === installed) return { path, before, after: before, receipt: undefined };
  return { path, before, after: orBlank(settings.bytes, receipt), receipt: undefined };
};

const removeMadeDirectories = (target: string): void => {
  let directory = dirname(target);
  for (let left = readReceipt(target)?.madeDirectories ?? 0; left > 0 && readdirSync(directory).length === 0; left--) {
    rmdirSync(directory);
    directory = dirname(directory);
  }
};

export const applyChange = async ({ path, before, after, receipt, isPrivate }: Change): Promise<void> => {
  if (after === before) return;
  const target = targetOf(path);
  try {
    // The receipt is written before the hooks and removed after them, so hooks never exist without one.
    if (receipt) await keepReceipt(target, receipt);
    rewriteFile(target, { before, after, mode: isPrivate ? 0o600 : undefined });
    if (after === undefined) removeMadeDirectories(target);
    if (!receipt) await keepReceipt(target, undefined);
  } catch (error) {
    if (error instanceof JouetError) throw error;
    throw new JouetError("failed", `cannot change ${path}: ${messageOf(error)}`);
  }
};
