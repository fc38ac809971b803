import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, rmdirSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Bytes } from "../../runtime/edit/bytes.ts";
import { JouetError, messageOf } from "../../runtime/errors.ts";
import { followLinks } from "../../runtime/fs/paths.ts";
import { readRegularFile } from "../../runtime/fs/regular-file.ts";
import { hookNameOf } from "./handlers.ts";
import { keepReceipt, type Receipt, readReceipt } from "./receipt.ts";
import { Settings } from "./settings.ts";

/** What is to become of one file. Undefined bytes mean that there is no file. */
export interface Change {
  path: string;
  before: Bytes | undefined;
  after: Bytes | undefined;
  receipt: Receipt | undefined;
}

const NO_SETTINGS = "{}\n";
const BLANK = /^(\xef\xbb\xbf)?[ \t\r\n]*$/;

/** Also for a link to a file that is not there yet, as a dotfiles manager may leave. */
const targetOf = (path: string): string => {
  const real = followLinks(path);
  const isDangling = !existsSync(real) && lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isDangling ? followLinks(resolve(dirname(real), readlinkSync(real))) : real;
};

const read = (path: string): Bytes | undefined => readRegularFile(path)?.toString("latin1");

const isBlank = (bytes: Bytes | undefined): boolean => BLANK.test(bytes ?? "");

const settingsIn = (bytes: Bytes | undefined, path: string, receipt?: Receipt): Settings =>
  new Settings(bytes === undefined || isBlank(bytes) ? NO_SETTINGS : bytes, path, receipt?.empties);

export const readSettings = (path: string): Settings => settingsIn(read(path), path);

export const planInstall = (path: string): Change => {
  const before = read(path);
  // A receipt that outlived its hooks tells of a file that is no more.
  const isInstalled = settingsIn(before, path).handlers.some(({ handler }) => hookNameOf(handler));
  const earlier = isInstalled ? readReceipt(targetOf(path)) : undefined;
  const settings = settingsIn(before, path, earlier);
  settings.install();
  const first = isBlank(before) && { blank: before ?? null, madeDirectory: !existsSync(dirname(targetOf(path))) };
  return { path, before, after: settings.bytes, receipt: { ...earlier, ...first, empties: settings.empties } };
};

export const planUninstall = (path: string): Change => {
  const before = read(path);
  const receipt = readReceipt(targetOf(path));
  const settings = settingsIn(before, path, receipt);
  const installed = settings.bytes;
  settings.uninstall();
  if (settings.bytes === installed) return { path, before, after: before, receipt: undefined };
  const isBlankAgain = receipt?.blank !== undefined && /^\{\s*\}\s*$/.test(settings.bytes);
  return { path, before, after: isBlankAgain ? (receipt.blank ?? undefined) : settings.bytes, receipt: undefined };
};

const removeMade = (target: string): void => {
  rmSync(target);
  const directory = dirname(target);
  if (readReceipt(target)?.madeDirectory && readdirSync(directory).length === 0) rmdirSync(directory);
};

export const applyChange = async ({ path, before, after, receipt }: Change): Promise<void> => {
  if (after === before) return;
  const target = targetOf(path);
  try {
    // The receipt is there for as long as the hooks might be.
    if (receipt) await keepReceipt(target, receipt);
    if (after === undefined) removeMade(target);
    else {
      mkdirSync(dirname(target), { recursive: true });
      await writeFileAtomic(target, Buffer.from(after, "latin1"));
    }
    if (!receipt) await keepReceipt(target, undefined);
  } catch (error) {
    throw new JouetError("failed", `cannot change ${path}: ${messageOf(error)}`);
  }
};
