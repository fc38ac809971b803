import { lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { repositoryRoot, splitNames } from "../../diag/files.ts";
import { JouetError } from "../../errors.ts";
import { followLinks } from "../../fs/paths.ts";
import { isMissing } from "../../fs/regular-file.ts";
import { readOnly } from "../../git/read-only.ts";
import { git, tryGit } from "../../git/run.ts";
import type { Host } from "../../host.ts";
import type { Reach } from "../reach.ts";
import { type Content, MOST_FILE_BYTES, type Scanner, TOO_LARGE } from "../scanner.ts";

/** As many as git looks at. */
const SNIFFED_BYTES = 8000;
const FILES_BETWEEN_BREAKS = 200;

const UTF16_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

export const isBinary = (start: Buffer | string): boolean => start.slice(0, SNIFFED_BYTES).includes("\0");

const contentOf = (bytes: Buffer): Content => {
  const utf16 = UTF16_BY_MARK[bytes.toString("hex", 0, 2)];
  if (!utf16 && isBinary(bytes)) return { kind: "binary" };
  const text = utf16 ? new TextDecoder(utf16).decode(bytes) : bytes.toString().replace(/^\ufeff/, "");
  return { kind: "text", parts: [{ text: text.replaceAll("\r\n", "\n"), firstLine: 1 }] };
};

const unreadable = (error: unknown): Content => ({
  kind: "skipped",
  reason: `cannot be read: ${(error as NodeJS.ErrnoException).code}`,
});

const read = (path: string, stats: Stats): Content => {
  if (stats.isDirectory()) return { kind: "skipped", reason: "another repository" };
  if (!stats.isFile()) return { kind: "skipped", reason: "not a regular file" };
  try {
    return stats.size > MOST_FILE_BYTES ? TOO_LARGE : contentOf(readFileSync(path));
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

const filesIn = async (given: Host, reach: Reach, directory: string): Promise<string[]> => {
  const name = reach.shown(directory);
  if (isAbsolute(name) || !repositoryRoot(reach)) return walk(directory);
  const host = readOnly(given);
  if (name !== "." && (await tryGit(host, ["check-ignore", "--", `./${name}`]))) return walk(directory);
  const listed = await git(host, [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--",
    `:(literal)${name}`,
  ]);
  return withoutLinkedParents(splitNames(listed).map((file) => resolve(reach.root, file)));
};

const filesAt = async (host: Host, reach: Reach, given: string): Promise<string[]> => {
  const path = reach.real(resolve(reach.cwd, given));
  try {
    if (!lstatSync(path).isDirectory()) return [path];
  } catch (error) {
    throw isMissing(error) ? new JouetError("not_found", `${given} does not exist`) : error;
  }
  return filesIn(host, reach, path);
};

export const scanFiles = async (host: Host, reach: Reach, scanner: Scanner, paths: string[]): Promise<void> => {
  const files = new Set<string>();
  for (const path of paths.length > 0 ? paths : ["."]) {
    for (const file of await filesAt(host, reach, path)) files.add(file);
  }
  for (const [index, file] of [...files].sort().entries()) {
    if (index % FILES_BETWEEN_BREAKS === 0) {
      await setImmediate();
      host.signal.throwIfAborted();
    }
    scanFile(scanner, file, reach.shown(file));
  }
};
