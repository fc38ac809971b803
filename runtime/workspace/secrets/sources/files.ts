import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { JouetError } from "../../../base/errors.ts";
import { followLinks } from "../../../base/fs/paths.ts";
import { isMissing, MAX_FILE_BYTES } from "../../../base/fs/regular-file.ts";
import type { Host } from "../../../base/host.ts";
import { SNIFFED_BYTES, textOf } from "../../../base/text/encoding.ts";
import { readOnly } from "../../git/read-only.ts";
import { outputOf, runGit, splitNames, tryGit } from "../../git/run-git.ts";
import { repositoryRoot } from "../../git/work-tree.ts";
import type { FileAccess } from "../rules/file-access.ts";
import { oversizedInput, type ScanInput, type Scanner } from "../scanner/scanner.ts";

const FILES_BETWEEN_BREAKS = 200;
const UNLISTED_DIRECTORY = /^warning: could not open directory '(.*)'/gm;

const contentOf = (bytes: Buffer): ScanInput => {
  const text = textOf(bytes);
  return text === undefined ? { kind: "binary" } : { kind: "text", parts: [{ text, firstLine: 1 }] };
};

const startOf = (path: string): Buffer => {
  const [descriptor, start] = [openSync(path, "r"), Buffer.alloc(SNIFFED_BYTES)];
  try {
    return start.subarray(0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
};

const unreadable = (error: unknown): ScanInput => ({
  kind: "unread",
  reason: `cannot be read: ${(error as NodeJS.ErrnoException).code}`,
});

const read = (path: string, stats: Stats): ScanInput => {
  try {
    if (stats.isDirectory()) {
      // git names a directory when it is a repository, or when it cannot be listed.
      readdirSync(path);
      return { kind: "skipped", reason: "another repository" };
    }
    if (!stats.isFile()) return { kind: "skipped", reason: "not a regular file" };
    return stats.size > MAX_FILE_BYTES ? oversizedInput(startOf(path)) : contentOf(readFileSync(path));
  } catch (error) {
    return unreadable(error);
  }
};

const scanFile = (scanner: Scanner, path: string, shown: string): void => {
  let stats: Stats;
  try {
    stats = lstatSync(path);
  } catch (error) {
    // A tracked file may have been deleted, but one whose name is not UTF-8 only seems to be.
    if (!isMissing(error) || path.includes("\ufffd")) scanner.scan({ path: shown }, () => unreadable(error));
    return;
  }
  if (!stats.isSymbolicLink()) scanner.scan({ path: shown }, () => read(path, stats));
};

const walk = (directory: string): string[] => {
  try {
    return readdirSync(directory, { withFileTypes: true })
      .filter(({ name }) => name !== ".git")
      .flatMap((entry) => (entry.isDirectory() ? walk(join(directory, entry.name)) : join(directory, entry.name)));
  } catch (error) {
    throw new JouetError("failed", `cannot list ${directory}: ${(error as NodeJS.ErrnoException).code}`);
  }
};

/** git still lists the files of a directory that has since become a link. */
const withoutLinkedParents = (files: string[]): string[] => {
  const real = new Set([...new Set(files.map(dirname))].filter((parent) => followLinks(parent) === parent));
  return files.filter((file) => real.has(dirname(file)));
};

const filesIn = async (given: Host, access: FileAccess, directory: string): Promise<string[]> => {
  const name = access.displayPath(directory);
  const top = repositoryRoot(access);
  if (isAbsolute(name) || !top) return walk(directory);
  const host = readOnly(given);
  if (name !== "." && (await tryGit(host, ["check-ignore", "--", `./${name}`]))) return walk(directory);
  // git only warns of a directory that it cannot list, and does so in the user's language.
  const listing = await runGit({ ...host, env: { ...host.env, LC_ALL: "C" } }, [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--",
    `:(literal)${name}`,
  ]);
  const files = splitNames(outputOf("ls-files", listing)).map((file) => resolve(access.root, file));
  const unlisted = [...listing.stderr.matchAll(UNLISTED_DIRECTORY)].map(([, path = ""]) => resolve(top, path));
  return [...withoutLinkedParents(files), ...unlisted];
};

const filesAt = async (host: Host, access: FileAccess, given: string): Promise<string[]> => {
  const path = access.real(resolve(access.cwd, given));
  try {
    if (!lstatSync(path).isDirectory()) return [path];
  } catch (error) {
    throw isMissing(error) ? new JouetError("not_found", `${given} does not exist`) : error;
  }
  return filesIn(host, access, path);
};

export const scanFiles = async (host: Host, access: FileAccess, scanner: Scanner, paths: string[]): Promise<void> => {
  const files = new Set<string>();
  for (const path of paths.length > 0 ? paths : ["."]) {
    for (const file of await filesAt(host, access, path)) files.add(file);
  }
  for (const [index, file] of [...files].sort().entries()) {
    if (index % FILES_BETWEEN_BREAKS === 0) {
      await setImmediate();
      host.signal.throwIfAborted();
    }
    scanFile(scanner, file, access.displayPath(file));
  }
};
